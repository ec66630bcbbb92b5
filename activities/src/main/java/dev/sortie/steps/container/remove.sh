# shellcheck shell=bash
: "${name?}" "${image?}" "${run_directory?}" "${entry?}"
runtime=$(cat "$entry.runtime" 2>/dev/null) || runtime=docker
if [[ $runtime == apptainer || -n ${SORTIE_POD-} ]] || ! type -P "$runtime" >/dev/null; then
  rm -f "$entry" "$entry".*
  exit
fi
find_docker "$runtime"
if id=$(docker container inspect --format '{{.Image}}' "$name" 2>/dev/null); then
  image=$id
  # Podman would wait ten seconds for an answer to TERM.
  [[ $runtime != podman ]] || docker kill "$name" >/dev/null 2>&1 || true
  docker rm --force --volumes "$name" >/dev/null
fi
rm -f "$entry" "$entry".*

# Only now can nothing inside make more files. A container does it, as the login may have no sudo.
if [[ -n $(find "$run_directory" ! -user "$(id -u)" 2>&1 | head -n 1) ]]; then
  # Podman's root is the login's user.
  [[ $runtime == podman ]] && owner=0:0 || owner=$(id -u):$(id -g)
  docker run --rm --pull never --network none --user 0:0 --volume "$run_directory:/sortie-run" \
    --entrypoint chown "$image" -hR "$owner" /sortie-run
fi
