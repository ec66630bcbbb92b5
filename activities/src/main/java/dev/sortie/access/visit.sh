# shellcheck shell=bash
: "${sortie_init?}"
declare -a sortie_variables sortie_words
export "${sortie_variables[@]?}"
eval "$sortie_init"
case ${#sortie_words[@]} in
  0) exec "${SHELL:-bash}" ;;
  1) eval "${sortie_words[0]}" ;;
  *) "${sortie_words[@]}" ;;
esac
