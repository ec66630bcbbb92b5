# shellcheck shell=bash
: "${server?}" "${path?}" "${mark?}"
PATH=$PATH:/usr/sbin:/sbin
path=$(absolute "$path")
readlink /proc/self/ns/mnt >"$mark.namespace"
if there=$(findmnt --noheadings --output SOURCE --mountpoint "$path"); then
  # AWS's mount helper goes through a local proxy when it encrypts.
  [[ $there == *"$server:/" || $there == 127.0.0.1:/ ]] || fail "$path is taken: $there is mounted there."
  echo "$there is mounted at $path already."
  exit
fi
[[ ! -d $path || -z $(ls -A "$path") ]] || fail "$path is not empty, and a mount would hide its files."
need_root "Mounting EFS"

if ! type -P mount.nfs4 >/dev/null; then
  if type -P apt-get >/dev/null; then
    as_root sh -c 'apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 install nfs-common'
  else
    as_root "$(type -P dnf || echo yum)" -q -y install nfs-utils
  fi || fail "This node has no NFS client, and none could be installed. Add nfs-common or nfs-utils to its image."
fi

as_root mkdir -p "$path"
: >"$mark"
# These are AWS's advised options. With "hard" a mount would try for ever.
as_root timeout 90 mount -t nfs4 -o nfsvers=4.1,rsize=1048576,wsize=1048576,hard,timeo=600,retrans=2,noresvport "$server:/" "$path" ||
  fail "$server could not be mounted. It needs a mount target in this node's zone, whose security group lets the node in on TCP port 2049."
# A new file system is root's alone. One that has files keeps its owner.
if [[ ! -w $path && -z $(as_root ls -A "$path") ]]; then as_root chown "$(id -u):$(id -g)" "$path"; fi
echo "Mounted $server at $path."
