# shellcheck shell=bash
# Runs its arguments in a pod. An image's user may have no home that it can write to, or no name.
: >/run/sortie/wanted
if [[ ! -w ${HOME:-/} || ${HOME:-/} == / ]]; then
  export HOME=/sortie/home
  [[ -d $HOME ]] || mkdir -p "$HOME"
fi
[[ -n ${USER-} ]] || { USER=$(id -un 2>/dev/null) || USER=user; }
export USER
[[ ! -t 0 ]] || exec "$@"
# This shell keeps stderr open, since containerd would end stdin with it.
"$@"
exit
