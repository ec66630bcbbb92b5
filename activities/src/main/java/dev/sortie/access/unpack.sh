# shellcheck shell=bash
# As cp -r would: into the target if that is a folder or ends with /, else under its name.
: "${target?}"
set -e
shopt -s dotglob nullglob
target=$(absolute "$target")
if [[ -d $target || $target == */ ]]; then
  mkdir -p "$target"
  tar -xof - -C "$target"
  exit
fi
mkdir -p "${target%/*}/"
draft=$(mktemp -d "$target.XXXXXX")
trap 'rm -rf "$draft"' EXIT
tar -xof - -C "$draft"
came=("$draft"/*)
((${#came[@]} == 1)) || mkdir "$target"
((${#came[@]} == 0)) || mv -f "${came[@]}" "$target"
