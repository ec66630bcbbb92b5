# shellcheck shell=bash
: "${sortie_wanted?}" "${sortie_source?}"
[[ -z $(find_program "$sortie_wanted" "$sortie_source") ]] || exit 0

PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/opt/amazon/openmpi/bin:/opt/amazon/openmpi5/bin:/usr/lib64/openmpi/bin
for tool in nvcc mpicc make curl; do
  type -P "$tool" >/dev/null ||
    fail "There is no program $sortie_wanted here, and no $tool to build it with. Install that, or build nccl-tests with MPI=1 and give its path as \"binary\"."
done
nvcc=$(realpath "$(type -P nvcc)")
# Debian keeps Open MPI's headers apart from its programs.
read -r headers _ <<<"$(mpicc --showme:incdirs)"
folder=$(build_folder "$sortie_source")
mkdir -p "$folder"
draft=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$draft"' EXIT

echo "Building $sortie_wanted from $sortie_source."
curl --fail --silent --show-error --location --retry 3 --output "$draft/source.tar.gz" -- "$sortie_source" ||
  fail "The source of nccl-tests cannot be fetched. Set \"source\" to a copy that this node reaches."
tar -xzf "$draft/source.tar.gz" -C "$draft" --strip-components 1
if ! make -C "$draft" -j "$(getconf _NPROCESSORS_ONLN)" MPI=1 MPI_HOME="${MPI_HOME:-${headers%/include*}}" \
  CUDA_HOME="${CUDA_HOME:-${nvcc%/bin/nvcc}}" >"$draft/make.log" 2>&1; then
  tail -n 30 "$draft/make.log" >&2
  fail "nccl-tests could not be built. If nccl.h was not found, set NCCL_HOME in \"env\"."
fi
# One by one and whole, since nodes that share a home build side by side.
for program in "$draft"/build/*_perf; do mv -f "$program" "$folder/"; done
