# shellcheck shell=bash
# Outputs the address that this node's ranks will use for TCP: its own, unless the user has chosen
# the interfaces.
: "${ip?}" "${chosen?}"
PATH=$PATH:/usr/sbin:/sbin
chosen=${chosen:-$OMPI_MCA_btl_tcp_if_include}
if [[ -n $chosen && $chosen != "$SORTIE_INTERFACE" ]] && type -P ip >/dev/null; then
  ip=''
  IFS=, read -ra choices <<<"$chosen"
  for choice in "${choices[@]}"; do
    [[ $choice == */* ]] && by=to || by=dev
    while read -r _ _ _ address _; do
      ip=${ip:-${address%/*}}
    done <<<"$(ip -o -4 address show "$by" "$choice" 2>/dev/null)"
  done
  if [[ -z $ip ]]; then
    echo "btl_tcp_if_include is $chosen, and this node has no such interface with an address. Leave it out to use $SORTIE_INTERFACE." >&2
    exit 1
  fi
fi
echo "address=$ip" >>"$SORTIE_OUTPUT"
