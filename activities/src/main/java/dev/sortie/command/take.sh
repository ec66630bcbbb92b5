# shellcheck shell=bash
# What a bash on a node is given first.
bash_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))

# take LENGTH: runs the text that follows on stdin, if all of it comes. Bash reads its own program from a
# pipe a byte at a time, and this in blocks.
take() {
  local request
  if ((bash_version >= 404)); then IFS= read -r -N "$1" request; else IFS= read -r -d '' -n "$1" request; fi || exit
  eval "$request"
}
