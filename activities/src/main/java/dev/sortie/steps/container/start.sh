# shellcheck shell=bash
: "${name?}" "${image?}" "${run_directory?}" "${ssh_port?}" "${keys?}" "${ssh_inside?}" "${entry?}"
declare -a mounts arguments sortie_docker
shopt -s nullglob

# --mount is read as CSV. Unlike --volume it does not make a missing source, owned by root.
bind() {
  local quote='"'
  options+=(--mount "type=bind,\"source=${1//$quote/$quote$quote}\",\"target=${2//$quote/$quote$quote}\"$3")
}

options=(--network host --ipc host --ulimit stack=67108864 --label "sortie.run=$SORTIE_RUN_ID")
((SORTIE_GPUS_PER_NODE == 0)) || options+=(--gpus all)
adapters=(/dev/infiniband/uverbs*)
if ((${#adapters[@]})); then
  options+=(--ulimit memlock=-1)
  for device in "${adapters[@]}" /dev/infiniband/rdma_cm /dev/gdrdrv; do
    [[ ! -e $device ]] || options+=(--device "$device")
  done
fi

bind "$run_directory" "$run_directory"
for mount in "${mounts[@]}"; do
  access=
  [[ $mount != *:ro ]] || access=,readonly
  mount=${mount%:r[ow]}
  source=$(absolute "${mount%%:*}")
  [[ -e $source ]] || fail "There is no $source on this node to mount. Make it in a step that this one needs."
  if [[ $mount == *:* ]]; then bind "$source" "${mount#*:}" "$access"; else bind "$source" "$source" "$access"; fi
done

configs=("$keys"/*/config)
[[ -z $ssh_port || ${#configs[@]} != 0 ]] || fail "\"ssh_port\" needs an ssh-keys step among this step's \"needs\"."

find_docker
docker rm --force "$name" >/dev/null 2>&1 || true
# As process 1, bash also reaps the orphans of the commands that run inside.
docker run --detach --name "$name" "${options[@]}" "${arguments[@]}" \
  --entrypoint bash "$image" -c 'while :; do sleep 86400; done' >/dev/null ||
  fail "Could not start a container from $image."

# Only root can write in the run's folder whatever the image's USER is. That user's home is kept,
# since packages are often installed there.
home=$(docker exec "$name" printenv HOME)
enter=(exec --interactive --user 0:0 --env "HOME=$home" "$name")
if ((${#configs[@]})); then
  docker "${enter[@]}" bash -eo pipefail -s -- "$ssh_port" "${configs[@]%/config}" <<<"$ssh_inside"
fi
printf '%s\n' "${sortie_docker[@]}" "${enter[@]}" >"$entry"
# An image that no registry has is known by its id.
docker image inspect --format 'digest={{if .RepoDigests}}{{index .RepoDigests 0}}{{else}}{{.Id}}{{end}}' "$image" >>"$SORTIE_OUTPUT"
echo "Started $name."
