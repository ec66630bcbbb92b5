#!/bin/bash
# A stand-in for nvidia-smi with two GPUs. Their settings, and any faults, are files in $state.
state=/var/tmp/stand-in-gpus
[[ -d $state ]] || mkdir -m 777 "$state"
value() { cat "$state/$1.$2" 2>/dev/null || echo "$3"; }
field() {
  local clocks
  clocks=$(value "$1" clocks 5001,585)
  case $2 in
    index) echo "$1" ;;
    name) echo Stand-in T4 ;;
    ecc.errors.uncorrected.volatile.total) value "$1" errors 0 ;;
    retired_pages.pending) echo No ;;
    persistence_mode) value "$1" persistence Disabled ;;
    clocks.applications.memory) echo "${clocks%,*}" ;;
    clocks.applications.graphics) echo "${clocks#*,}" ;;
    clocks.max.memory) echo 5001 ;;
    clocks.max.graphics) echo 1590 ;;
    *) echo "Field \"$2\" is not a valid field to query." && exit 2 ;;
  esac
}
case $1 in
  -L) printf 'GPU %d: Stand-in T4\n' 0 1 ;;
  --query-gpu=*)
    IFS=, read -ra fields <<<"${1#*=}"
    for gpu in 0 1; do
      for name in "${fields[@]}"; do field "$gpu" "$name"; done | paste -sd , | sed 's/,/, /g'
    done
    ;;
  --query-remapped-rows=*) printf '00000000:00:1%s.0, [N/A], [N/A]\n' D E ;;
  --id=*)
    ((EUID == 0)) || { echo Insufficient Permissions && exit 4; }
    echo "$*" >>"$state/calls"
    case $2 in
      --applications-clocks=5001,*) echo "${2#*=}" >"$state/${1#*=}.clocks" ;;
      --applications-clocks=*) echo 'Specified clock combination is not supported. Treating as warning and moving on.' ;;
      --persistence-mode=1) echo Enabled >"$state/${1#*=}.persistence" ;;
      --persistence-mode=0) echo Disabled >"$state/${1#*=}.persistence" ;;
    esac
    ;;
  *) exit 2 ;;
esac
