# shellcheck shell=bash
# Succeeds where the mount shows, which in a container it may not.
: "${server?}" "${mark?}"
[[ $(readlink /proc/self/ns/mnt) == "$(<"$mark.namespace")" ]] || grep -qE "^($server|127.0.0.1):/" /proc/self/mounts
