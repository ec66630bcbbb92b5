# shellcheck shell=bash disable=SC2034
: "${device?}" "${saved?}"
PATH=$PATH:/usr/sbin:/sbin
tc=$(type -P tc || true)
boot=$(</proc/sys/kernel/random/boot_id)

# With no words, the kernel's default comes back.
set_root() {
  as_root "$tc" qdisc del dev "$device" root 2>/dev/null || true
  (($# == 0)) || as_root "$tc" qdisc add dev "$device" root "$@"
}
