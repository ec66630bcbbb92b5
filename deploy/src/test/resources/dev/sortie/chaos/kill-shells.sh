# shellcheck shell=bash
# Kills what `kubectl exec` has started on this node, with the shells that serve Sortie. Fails if there is none.
status=1
for pid in $(pgrep -x bash -P "$(pgrep -d, containerd-shim)"); do
  ! grep -q '^NSpid:.*[[:space:]]1$' "/proc/$pid/status" || continue
  pkill -KILL -P "$pid"
  kill -KILL "$pid"
  status=0
done
exit $status
