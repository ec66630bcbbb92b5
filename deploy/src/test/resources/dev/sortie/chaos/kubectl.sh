# shellcheck shell=bash
# Is kubectl, but first notes which worker is about to change something, so that a fault can be aimed at it.
for word; do
  case $word in
    -*) continue ;;
    create | patch | delete) echo "$PPID $word" >>"$0.moves" ;;
  esac
  break
done
exec -a "$0" "${REAL_KUBECTL:?}" "$@"
