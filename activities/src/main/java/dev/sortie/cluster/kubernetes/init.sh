# shellcheck shell=bash disable=SC2034
# Process 1 of a pod, after notice.sh. It reaps orphans, passes on the TERM that only it gets, and ends the
# pod once nobody has used it for a while.
idle_seconds=$1 grace_seconds=$2
notice=${SORTIE_NOTICE:?}

# What `kubectl exec` has started has no parent in here.
has_connection() { grep -lsx $'PPid:\t0' /proc/[0-9]*/status | grep -vx /proc/1/status >/dev/null; }

is_in_use() { rm /run/sortie/wanted 2>/dev/null || has_connection || has_foreground_command; }

terminate() {
  [[ -n $(list_commands) ]] || exit 0
  warn terminated $((grace_seconds - 45))
  # The worker copies the checkpoint meanwhile, and then sends USR1.
  trap '' TERM
  sleep "$grace_seconds" &
  wait $!
  exit 0
}

for program in grep tr sleep rm date; do
  type -P "$program" >/dev/null || { echo "the image has no $program" && exit 1; }
done
trap terminate TERM
trap 'exit 0' USR1
used=0
while ((SECONDS < used + idle_seconds)); do
  sleep $((idle_seconds < 100 ? 2 : 20)) &
  wait $!
  ! is_in_use || used=$SECONDS
done
echo "Nobody has used this pod for $idle_seconds seconds."
