# shellcheck shell=bash
# Not as the condition of a loop, where bash would ignore -e.
set +e
while :; do
  (
    set -e
    eval "${sortie_check?}"
  )
  # shellcheck disable=SC2181
  (($? != 0)) || break
  sleep 0.5
done
