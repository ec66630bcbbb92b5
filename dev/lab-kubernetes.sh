# shellcheck shell=bash
# The part of dev/lab for LAB_INIT=kubernetes.
KUBE=$LAB/kubernetes
KUBE_BIN=$TOOLS/kubernetes/bin

kubectl() { ip netns exec "$CTL" "$KUBE_BIN/kubectl" --kubeconfig "$KUBE/admin" --cache-dir "$KUBE/cache" "$@"; }

# Tries a command for up to two minutes.
eventually() {
  local end=$((SECONDS + 120))
  until "$@" &>"$KUBE/last-try"; do
    ((SECONDS < end)) || { echo "gave up on '$*'; the logs are in $KUBE: $(<"$KUBE/last-try")" >&2 && return 1; }
    sleep 0.3
  done
}

# daemon NAME WORD...: runs this script with those words, in control groups of its own below the caller's. The kubelet
# makes its pods' groups there, and `down` finds everything by them.
daemon() (
  local service=$1 controller parent group file
  while IFS=: read -r _ controller parent; do
    controller=${controller#name=}
    parent=/sys/fs/cgroup/${controller:-unified}${parent%/}
    for group in "$NAME-kubernetes" "$service"; do
      mkdir -p "$parent/$group"
      # A cpuset takes no process until it has CPUs and memory.
      [[ $controller != cpuset ]] || for file in cpuset.{cpus,mems}; do cat "$parent/$file" >"$parent/$group/$file"; done
      parent+=/$group
    done
    echo "$BASHPID" >"$parent/cgroup.procs"
  done <<<"$(</proc/self/cgroup)"
  setsid "$0" "${@:2}" </dev/null &>>"$KUBE/$service.log" &
  echo $! >"$KUBE/$service.pid"
)

# layer FILE PATH...: packs these paths of this machine, with the libraries that the programs among them load.
layer() {
  {
    printf '%s\n' "${@:2}"
    { ldd "${@:2}" 2>/dev/null || true; } | sed -n 's,.*[[:space:]]\(/[^ ]*\) (0x.*,\1,p'
  } | xargs -d '\n' realpath --no-symlinks | sed -E 's,^/(bin|sbin|lib|lib64)/,/usr&,' | sort -u | while read -r path; do
    echo "${path#/}"
    [[ ! -L $path ]] || { readlink -f "$path" && readlink "$path"; } | sed -n 's,^/,,p'
  done | sed -E 's,^(bin|sbin|lib|lib64)/,usr/&,' | sort -u |
    tar -C / --hard-dereference --exclude={'*.a',include,conda-meta,share/doc,share/man} -cf "$1" -T -
}

# pack_image NAMES USER LAYER...: prints an archive as `docker save` writes it. The layers are files in $KUBE.
pack_image() (
  local sums layers
  cd "$KUBE" || exit
  sums=$(openssl dgst -sha256 -r "${@:3}" | sed 's/ .*/",/; s/^/"sha256:/') && layers=$(printf '"%s",' "${@:3}")
  printf '{"os": "linux", "architecture": "%s", "rootfs": {"type": "layers", "diff_ids": [%s]},
    "config": {"User": "%s", "Env": ["PATH=/usr/local/bin:/usr/bin"], "Cmd": ["sleep", "infinity"]}}' \
    "$(dpkg --print-architecture)" "${sums%,}" "$2" >config.json
  printf '[{"Config": "config.json", "RepoTags": ["%s"], "Layers": [%s]}]' "${1// /\", \"}" "${layers%,}" >manifest.json
  tar -c manifest.json config.json "${@:3}"
)

make_base_image() {
  local skeleton=$KUBE/skeleton folder programs
  mkdir -p "$skeleton"/{etc,root,usr/{bin,sbin,lib,lib64}} && mkdir -m 1777 "$skeleton/tmp"
  for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$skeleton/$folder"; done
  echo 'root:x:0:0::/root:/bin/bash' >"$skeleton/etc/passwd"
  tar -C "$skeleton" -cf "$KUBE/skeleton.tar" .
  mapfile -t programs < <(dpkg -L bash dash coreutils findutils grep tar | grep -E '^(/usr)?/bin/.')
  layer "$KUBE/tools.tar" "${programs[@]}"
  pack_image 'lab.invalid/pause:1 lab.invalid/shell:1' '' skeleton.tar tools.tar >"$KUBE/base.tar"
}

# LAB_IMAGE_USER gives it a USER, and LAB_IMAGE_NODES names the only nodes that get it.
image() {
  local node layers=(skeleton.tar tools.tar files.tar)
  tar -C "$2" -cf "$KUBE/files.tar" .
  if (($# > 2)); then layer "$KUBE/paths.tar" "${@:3}" && layers+=(paths.tar); fi
  pack_image "$1" "${LAB_IMAGE_USER-}" "${layers[@]}" >"$KUBE/image.tar"
  rm -f "$KUBE"/{files,paths}.tar
  for node in ${LAB_IMAGE_NODES:-$(seq "$(wc -l <"$LAB/hosts")")}; do
    (root "$node" ctr -n k8s.io images import - <"$KUBE/image.tar" >/dev/null)
  done
  rm "$KUBE/image.tar"
}

# write_kubeconfig FILE NAMESPACE USER
write_kubeconfig() {
  printf '%s\n' 'apiVersion: v1' 'kind: Config' 'current-context: lab' \
    "clusters: [{name: lab, cluster: {server: 'https://10.77.0.1', certificate-authority-data: $(base64 -w0 "$KUBE/cert.pem")}}]" \
    "contexts: [{name: lab, context: {cluster: lab, user: lab, namespace: $2}}]" "users: [{name: lab, user: {$3}}]" >"$1"
}

start_control_plane() {
  local key=$KUBE/key.pem cert=$KUBE/cert.pem
  # The one certificate is the authority, the server's and the admin's.
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=admin/O=system:masters \
    -addext subjectAltName=IP:10.77.0.1,IP:10.96.0.1 -keyout "$key" -out "$cert" 2>/dev/null
  write_kubeconfig "$KUBE/admin" ml "client-certificate-data: $(base64 -w0 "$cert"), client-key-data: $(base64 -w0 "$key")"
  # Where pods look for the API, which no kube-proxy forwards here.
  ip -n "$CTL" address add 10.96.0.1/32 dev br0
  daemon etcd ctl "$KUBE_BIN/etcd" --data-dir "$KUBE/etcd"
  start_api
  daemon scheduler ctl "$KUBE_BIN/kube-scheduler" --kubeconfig "$KUBE/admin" --leader-elect=false --secure-port 0
  daemon controllers ctl "$KUBE_BIN/kube-controller-manager" --kubeconfig "$KUBE/admin" --leader-elect=false --secure-port 0 \
    --root-ca-file "$cert" --service-account-private-key-file "$key" --flex-volume-plugin-dir "$KUBE/flex" \
    --node-monitor-grace-period 20s --node-eviction-rate 10
}

start_api() {
  local key=$KUBE/key.pem cert=$KUBE/cert.pem
  # The watch cache would wait for reports that this etcd does not send.
  daemon api ctl "$KUBE_BIN/kube-apiserver" --watch-cache=false --etcd-servers http://127.0.0.1:2379 \
    --secure-port 443 --advertise-address 10.77.0.1 --service-cluster-ip-range 10.96.0.0/16 --authorization-mode RBAC \
    --tls-cert-file "$cert" --tls-private-key-file "$key" --client-ca-file "$cert" \
    --service-account-issuer https://10.77.0.1 --service-account-key-file "$cert" --service-account-signing-key-file "$key" \
    --kubelet-client-certificate "$cert" --kubelet-client-key "$key" --kubelet-preferred-address-types InternalIP
  eventually kubectl get --raw /readyz
}

api() {
  case ${1:-} in
    kill) kill -KILL "$(<"$KUBE/api.pid")" ;;
    start) start_api ;;
    freeze) kill -STOP "$(<"$KUBE/api.pid")" ;;
    thaw) kill -CONT "$(<"$KUBE/api.pid")" ;;
    *) echo "usage: lab api kill | start | freeze | thaw" >&2 && return 2 ;;
  esac
}

kubelet() {
  case ${2:-} in
    kill) root "$1" sh -c 'touch /run/kubelet-held && pkill -KILL -x kubelet || ! rm /run/kubelet-held' ;;
    start) root "$1" rm -f /run/kubelet-held ;;
    *) echo "usage: lab kubelet NODE kill | start" >&2 && return 2 ;;
  esac
}

# At each boot of a node.
start_kubelet() {
  local etc=$KUBE/etc$1 other
  mkdir -p "$etc"/{kubernetes,containerd,cni/net.d}
  cp "$KUBE"/{admin,cert.pem} "$etc/kubernetes/"
  echo '{"cniVersion": "0.4.0", "name": "lab", "type": "bridge", "isDefaultGateway": true,
    "ipam": {"type": "host-local", "subnet": "10.78.'"$1"'.0/24", "dataDir": "/run/cni"}}' >"$etc/cni/net.d/00-lab.conf"
  # Its root is not on the node's overlay, and this machine may forbid a lower OOM score.
  printf '%s\n' 'version = 2' 'root = "/var/lib/docker/containerd"' '[plugins."io.containerd.grpc.v1.cri"]' \
    'sandbox_image = "lab.invalid/pause:1"' 'cni.bin_dir = "/usr/lib/cni"' 'restrict_oom_score_adj = true' >"$etc/containerd/config.toml"
  printf '%s\n' 'apiVersion: kubelet.config.k8s.io/v1beta1' 'kind: KubeletConfiguration' 'failSwapOn: false' 'resolvConf: ""' \
    'makeIPTablesUtilChains: false' 'nodeLeaseDurationSeconds: 12' 'imageGCHighThresholdPercent: 100' \
    'authentication: {x509: {clientCAFile: /etc/kubernetes/cert.pem}}' >"$etc/kubernetes/kubelet.yaml"
  cat >"$etc/kubernetes/start" <<'END'
# These settings are the whole machine's, and the kubelet would write them. It gets copies with the values that it wants.
for setting in vm/{overcommit_memory=1,panic_on_oom=0} kernel/{panic=10,panic_on_oops=1} \
  kernel/keys/{root_maxkeys=1000000,root_maxbytes=25000000}; do
  copy=$(mktemp -p /run)
  echo "${setting#*=}" >"$copy"
  mount --bind "$copy" "/proc/sys/${setting%=*}"
done
# Mounted anew, each hierarchy has the node's own group at its top.
hierarchies=$(awk '$3 ~ /^cgroup2?$/ { print $3, $4, $2 }' /proc/mounts)
umount -l /sys/fs/cgroup
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r type options path; do mount --mkdir -t "$type" -o "$options" "$type" "$path"; done <<<"$hierarchies"
mount --make-rshared /
ln -s /dev/null /dev/kmsg
containerd &
ctr -n k8s.io images import /var/lib/docker/base.tar
while :; do
  "$@" --config /etc/kubernetes/kubelet.yaml --kubeconfig /etc/kubernetes/admin --root-dir /var/lib/docker/kubelet || true
  while sleep 0.2 && [[ -e /run/kubelet-held ]]; do :; done
done
END
  tar -C "$etc" -c . | (root "$1" tar -C /etc -x)
  cp "$KUBE/base.tar" "$LAB/node$1/docker/"
  for other in $(seq "$(wc -l <"$LAB/hosts")"); do
    ((other == $1)) || ip -n "$NAME-node$1" route replace "10.78.$other.0/24" via "$(address "$other")"
  done
  ip -n "$NAME-node$1" route replace 10.96.0.1 via 10.77.0.1
  ip -n "$CTL" route replace "10.78.$1.0/24" via "$(address "$1")"
  daemon "node$1" root "$1" unshare --cgroup bash -e /etc/kubernetes/start "$KUBE_BIN/kubelet" \
    --node-labels nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3 --housekeeping-interval 1m
}

start_kubernetes() {
  local i
  [[ -x $KUBE_BIN/kubelet ]] || { echo 'Kubernetes is not installed: run dev/install-tools --heavy' >&2 && return 1; }
  [[ -d /sys/fs/cgroup/memory ]] || { echo 'the Kubernetes lab needs cgroup v1' >&2 && return 1; }
  mkdir -m 700 "$KUBE"
  make_base_image &
  start_control_plane
  wait $!
  for ((i = 1; i <= $1; i++)); do start_kubelet "$i"; done
  kubectl create namespace ml
  kubectl apply -f "$(dirname "$0")/../deploy/kubernetes/role.yaml"
  write_kubeconfig "$LAB/kubeconfig" ml "token: $(kubectl create token sortie --duration 24h)"
  for ((i = 1; i <= $1; i++)); do
    eventually kubectl patch node "node$i" --subresource status -p '{"status": {"capacity": {"nvidia.com/gpu": "4"}, "allocatable": {"nvidia.com/gpu": "4"}}}'
  done
  kubectl wait nodes --all --timeout 2m --for condition=Ready
  eventually kubectl get serviceaccount/default configmap/kube-root-ca.crt
}

stop_kubernetes() {
  local groups
  for _ in {1..100}; do
    mapfile -t groups < <(find /sys/fs/cgroup -type d -name "$NAME-kubernetes" -prune 2>/dev/null)
    ((${#groups[@]})) || return 0
    find "${groups[@]}" -name cgroup.procs -exec cat {} + | sort -u | xargs -r kill -KILL 2>/dev/null || true
    find "${groups[@]}" -depth -type d -delete 2>/dev/null || sleep 0.1
  done
  echo "these control groups are still in use: ${groups[*]}" >&2
}
