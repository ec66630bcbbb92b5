# shellcheck shell=bash
: "${device?}" "${saved?}" "${rate?}" "${bucket?}" "${boot?}"
[[ -n ${tc?} ]] || fail "There is no tc here. Install iproute2, or iproute-tc."
need_root "A bandwidth limit"

burst_in() { sed -E 's/.* burst ([0-9]+[KM]?)b.*/\1/' | numfmt --from=iec; }

# tc rounds a burst down as it prints it, so what it printed would shrink with every iteration.
keep_burst() {
  local wanted more
  wanted=$(burst_in <<<"$own")
  for ((more = 1; $("$tc" qdisc show dev "$device" root | burst_in) < wanted && more < wanted; more *= 2)); do
    read -ra words < <(sed -E "s/burst \S+/burst $((wanted + more))b/" <<<"${words[*]}")
    as_root "$tc" qdisc change dev "$device" root "${words[@]}"
  done
}

# A second attempt must not take the first one's limit for the host's own.
if [[ ! -f $saved || $(head -n 1 "$saved") != "$boot" ]]; then
  listing=$("$tc" qdisc show dev "$device") || fail "This node has no interface $device."
  own=$(grep -vE '^qdisc (\S+ 0:|ingress|clsact) ' <<<"$listing" || true)
  words=()
  if [[ -n $own ]]; then
    read -r _ kind handle _ options <<<"$own"
    [[ $own != *$'\n'* && $kind =~ ^(tbf|netem|fq|fq_codel|codel|sfq|[pb]fifo)$ && -z $("$tc" filter show dev "$device" root) ]] ||
      fail "$device has queues of its own that Sortie could not put back, so it is left alone: $own"
    # tc does not read all that it prints.
    read -ra words <<<"handle $handle $kind $(sed -E 's/refcnt [0-9]+ //; s/ lat / latency /; s/([0-9])p( |$)/\1\2/g' <<<"$options")"
    as_root "$tc" qdisc change dev "$device" root "${words[@]}" ||
      fail "$device has a queue that Sortie could not put back, so it is left alone: $own"
    [[ $kind != tbf ]] || keep_burst
  fi
  printf '%s\n' "$boot" "${words[*]}" >"$saved.draft"
  mv "$saved.draft" "$saved"
fi
set_root tbf rate "$rate" burst "$bucket" latency 50ms
