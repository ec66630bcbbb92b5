# shellcheck shell=bash
: "${sortie_folder?}" "${sortie_options[*]?}"
find_python
if type -P torchrun >/dev/null; then
  sortie_launcher=(torchrun)
elif "${sortie_python?}" -c 'import torch' 2>/dev/null; then
  sortie_launcher=("$sortie_python" -m torch.distributed.run)
else
  fail "PyTorch is not installed here: there is no torchrun on the PATH. Install it in setup, or activate its environment in shell_init."
fi
# Left alone, gloo takes whatever the host's name resolves to, and NCCL also tries docker0.
export GLOO_SOCKET_IFNAME=${GLOO_SOCKET_IFNAME:-$SORTIE_INTERFACE} NCCL_SOCKET_IFNAME=${NCCL_SOCKET_IFNAME:-$SORTIE_INTERFACE}
export PYTHONUNBUFFERED=${PYTHONUNBUFFERED-1} SORTIE_PYTHON=$sortie_python SORTIE_TORCHRUN=$sortie_folder
rm -f "$sortie_folder"/{failed,stderr}-*

# A worker keeps the end of its stderr, since torchrun's own traceback would be the step's last
# lines. After a TERM it waits for its program, which may be saving a checkpoint.
# shellcheck disable=SC2016
sortie_worker='
  trap : TERM
  { bash -eo pipefail "$SORTIE_TORCHRUN/run" 2>&1 >&3 3>&- |
    (trap "" TERM && { tee /dev/fd/4 | tail -n 10 >"$SORTIE_TORCHRUN/stderr-$RANK"; } 4>&2)
    status=${PIPESTATUS[0]}; } 3>&1
  ((status == 0)) || echo "$RANK $status" >>"$SORTIE_TORCHRUN/failed-workers"
  exit "$status"'
if ! "${sortie_launcher[@]}" "${sortie_options[@]}" --no_python bash -c "$sortie_worker"; then
  [[ -s $sortie_folder/failed-workers ]] || exit 1
  read -r sortie_rank sortie_status <"$sortie_folder/failed-workers"
  echo "On this node, rank $sortie_rank failed first, with exit status $sortie_status:" >&2
  cat "$sortie_folder/stderr-$sortie_rank" >&2
  exit "$sortie_status"
fi
