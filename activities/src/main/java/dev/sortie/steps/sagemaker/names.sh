# shellcheck shell=bash
# Makes the hosts' names resolve, and /opt/ml lead to the step's folders. With no hosts, undoes that.
: "${sortie_input?}" "${sortie_root?}"
declare -a sortie_hosts
as_root true 2>/dev/null || exit 0
mark='# by Sortie, for a SageMaker script'

if ((${#sortie_hosts[@]})) || grep -qF "$mark" /etc/hosts; then
  lines=$(grep -vF "$mark" /etc/hosts || true)
  for host in "${sortie_hosts[@]}"; do lines+=$'\n'"$host $mark"; done
  # In place, since a container's is mounted.
  as_root tee /etc/hosts <<<"$lines" >/dev/null
fi

for link in "code=${sortie_root%/ml}" "input=$sortie_input" {model,output,checkpoints}; do
  [[ $link == *=* ]] || link=$link=$sortie_root/$link
  path=/opt/ml/${link%%=*}
  if ((${#sortie_hosts[@]} == 0)); then
    [[ $(readlink "$path") != "${link#*=}" ]] || as_root rm "$path"
  elif [[ -L $path || ! -e $path ]]; then
    as_root mkdir -p /opt/ml
    as_root ln -sfn "${link#*=}" "$path"
  fi
done
((${#sortie_hosts[@]})) || as_root rmdir /opt/ml 2>/dev/null || true
echo named=true >>"$SORTIE_OUTPUT"
