# shellcheck shell=bash
# Prints the folder in which this source archive is built.
build_folder() {
  local sum
  read -r sum _ <<<"$(printf %s "$1" | cksum)"
  printf '%s\n' "${XDG_CACHE_HOME:-$HOME/.cache}/sortie/nccl-tests-$sum"
}

# find_program NAME SOURCE: also where AWS's images and the Deep Learning AMI keep them.
find_program() {
  local places
  places=$PATH:$PWD:/opt/nccl-tests/build$(printf ':%s' /usr/local/cuda/efa/test-cuda-*):$(build_folder "$2")
  PATH=$places type -P -- "$1" || true
}
