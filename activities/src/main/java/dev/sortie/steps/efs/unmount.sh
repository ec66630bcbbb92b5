# shellcheck shell=bash
# Only what this step has mounted. Lazily, since a server that is gone must not hold up a release.
: "${path?}" "${mark?}"
PATH=$PATH:/usr/sbin:/sbin
path=$(absolute "$path")
if [[ -f $mark ]] && findmnt --mountpoint "$path" >/dev/null; then
  timeout 30 sync -f "$path" || true
  as_root umount --lazy "$path"
fi
rm -f "$mark"
