# shellcheck shell=bash
# A pod already is the container, of the same image, so the way in leads nowhere else.
: "${ssh_port?}" "${entry?}" "${entrypoint?}"
declare -a mounts arguments

if [[ -n ${SORTIE_POD-} ]]; then
  [[ $entrypoint != true ]] || fail "A pod does not run its image's entrypoint. Put what it does into \"shell_init\"."
  [[ -z $ssh_port ]] || fail "A pod has no sshd, and the launchers need none. Remove \"ssh_port\"."
  for mount in "${mounts[@]}"; do
    mount=${mount%:r[ow]}
    inside=$(absolute "${mount#*:}")
    [[ -e $inside ]] || fail "There is no $inside in this pod. Mount a volume there with the cluster's \"pod\"."
  done
  ((${#arguments[@]} == 0)) || echo "started_without=${arguments[*]}" >>"$SORTIE_OUTPUT"
  echo env >"$entry"
  echo "The pod is the container."
  exit
fi
