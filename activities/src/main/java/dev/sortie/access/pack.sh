# shellcheck shell=bash
# Prints the mark, and then a tar archive that has each source under its own name.
: "${sources[*]?}" "${globs?}" "${mark?}"
words=()
IFS=
for source in "${sources[@]}"; do
  paths=("$(absolute "$source")")
  # shellcheck disable=SC2206
  [[ -e ${paths[0]} || $globs != true ]] || paths=(${paths[0]})
  for path in "${paths[@]}"; do
    [[ -e $path ]] || fail "There is no $path to copy."
    words+=(-C "$(dirname "$path")" "./$(basename "$path")")
  done
done
printf %s "$mark"
COPYFILE_DISABLE=1 tar -cf - "${words[@]}"
