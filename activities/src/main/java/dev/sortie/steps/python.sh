# shellcheck shell=bash disable=SC2034
# Sets $sortie_python. An activated environment has `python`; a bare system may have only `python3`.
find_python() {
  sortie_python=$(type -P python || type -P python3) ||
    fail "There is no python on the PATH. Install it in setup, or activate its environment in shell_init."
}
