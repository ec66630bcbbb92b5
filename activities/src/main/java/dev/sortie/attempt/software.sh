# shellcheck shell=bash
# Prints "fact NAME VALUE" lines.
set +e
shopt -s nullglob
PATH=$PATH:/opt/amazon/openmpi/bin:/usr/sbin:/sbin
[[ ! $(mpirun --version 2>/dev/null) =~ \(([^\)]*)\)\ ([0-9][0-9a-z.]*) ]] || echo "fact mpi ${BASH_REMATCH[1]/OpenRTE/Open MPI} ${BASH_REMATCH[2]}"

# First the one that pip has put beside PyTorch, which that loads in place of the system's.
sortie_python=$(type -P python python3 | head -n 1)
IFS=: read -ra sortie_folders <<<"$LD_LIBRARY_PATH:${sortie_python%/*/*}/lib"
sortie_found=("${sortie_python%/*/*}"/lib/python*/*-packages/nvidia_nccl*.dist-info)
for sortie_folder in "${sortie_folders[@]}" "$(ldconfig -p 2>/dev/null | sed -n 's#.*=> \(.*\)/libnccl\.so\.2$#\1#p' | head -n 1)"; do
  [[ -z $sortie_folder ]] || sortie_found+=("$sortie_folder"/libnccl.so.2.*.*)
done
[[ ! ${sortie_found[0]##*/} =~ (2\.[0-9]+\.[0-9]+) ]] || echo "fact nccl ${BASH_REMATCH[1]}"
