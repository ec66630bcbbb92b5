# shellcheck shell=bash
: "${mark?}"
umask 077

# Replaces this step's block at the top of ~/.ssh/$1 with the lines $2; with none, only removes it.
# The file is swapped whole, so a full disk or a crash never locks anyone out.
# Further words are a command that may forbid the change. It runs once the draft exists, and a removal
# waits for a draft, so no block lands after a removal that came after the ban.
set_block() (
  file=$(realpath -m "$HOME/.ssh/$1")
  draft=$file.$mark
  [[ -n $2 || -e $draft ]] || grep -qsx "# begin $mark" "$file" || return 0
  mkdir -p "$HOME/.ssh"
  # Other runs edit it too, and so do other nodes where the home is shared. A lock that stays for
  # ten seconds has lost its owner.
  lock=$HOME/.ssh/sortie.lock
  for _ in {1..100}; do
    if mkdir "$lock" 2>/dev/null; then break; fi
    sleep 0.1
  done
  trap 'rm -f "$draft"; rmdir "$lock" 2>/dev/null || true' EXIT

  [[ ! -f $file ]] || cp -p "$file" "$draft"
  {
    [[ -z $2 ]] || printf '%s\n' "# begin $mark" "$2" "# end $mark"
    [[ ! -f $file ]] || sed "/^# begin $mark\$/,/^# end $mark\$/d" "$file"
  } >"$draft"
  "${@:3}" || return
  if [[ -s $draft ]]; then
    sync "$draft"
    mv -f "$draft" "$file"
  else
    rm -f "$file"
  fi
)
