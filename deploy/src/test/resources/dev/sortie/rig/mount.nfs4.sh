#!/bin/bash
# A stand-in for the NFS client, which the lab's kernel lacks. It mounts memory under the server's name,
# so nothing is shared between nodes.
echo "$*" >>/var/tmp/stand-in-nfs
[[ $1 != *dead* ]] || { echo 'mount.nfs4: Connection timed out' >&2 && exit 32; }
exec mount -t tmpfs -o mode=755 "$1" "$2"
