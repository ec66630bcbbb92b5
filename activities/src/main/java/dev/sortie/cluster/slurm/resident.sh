# shellcheck shell=bash
# The one task that a job has on each node, and the parent of all that Sortie does there, since Slurm ends
# what a step has started with that step. For each pipe.sh it starts an sshd, which listens on no port.
# It follows notice.sh, and ends when its stdin has, and its commands have stopped.
name=$1 seconds_left=$2 warning_seconds=$3 nodes=$4 count=$5
folder=/tmp/$name
# See read_spot_notice in record.sh.
notice=$folder/spot

# A step's own srun must see the job, and none of the limits of this step.
write_config() {
  local variable
  export SLURM_JOB_NODELIST=$nodes SLURM_NODELIST=$nodes SLURM_JOB_NUM_NODES=$count SLURM_NNODES=$count
  export SLURM_TASKS_PER_NODE="1(x$count)" SLURM_OVERLAP=1 SORTIE_NOTICE=$notice
  printf '%s\n' "HostKey $folder/host_key" "AuthorizedKeysFile $folder/keys" 'AuthenticationMethods publickey' 'StrictModes no' \
    'UsePAM no' 'MaxSessions 100' 'ClientAliveInterval 20' 'PrintMotd no' 'Subsystem sftp internal-sftp' 'LogLevel ERROR'
  printf SetEnv
  for variable in $(compgen -e); do
    [[ $variable =~ ^(SLURM_(JOB_.*|JOBID|NODELIST|NNODES|TASKS_PER_NODE|OVERLAP|CONF.*|CLUSTER_NAME|[CG]PUS_ON_NODE)|SLURMD_NODENAME)$ ||
      $variable =~ ^(.*_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK|TMPDIR|PATH|SORTIE_NOTICE)$ ]] || continue
    [[ ${!variable} == *[$'"\\\n']* ]] || printf ' "%s=%s"' "$variable" "${!variable}"
  done
  echo
}

is_in_use() { (($(jobs -rp | wc -l) > 1)) || has_foreground_command; }

mkdir -m 700 "$folder" || exit
trap 'rm -rf "$folder"' EXIT
sshd=$(PATH=$PATH:/usr/sbin:/sbin type -P sshd)
ssh-keygen -q -t ed25519 -N '' -f "$folder/host_key" </dev/null
(write_config) >"$folder/config"
mkfifo "$folder/door"
exec 7<>"$folder/door"
terminated=''
trap 'terminated=yes' TERM
# A signal from Slurm goes to this process group, which the children thus leave.
set -m
exec 2>/dev/null
{ trap '' TERM && cat >/dev/null && echo end >&7; } &
echo ready

# A short allocation must be left half its time.
((warning_seconds < seconds_left / 2)) || warning_seconds=$((seconds_left / 2))
looked=0 begun=''
while :; do
  word='' part=''
  # The time may run out in the middle of a line.
  if read -r -t 1 -u 7 part; then word=$begun$part begun=''; else begun+=$part; fi
  [[ $word != end ]] || break
  if [[ $word == pipe-* ]]; then
    "$sshd" -i -e -f "$folder/config" <"$folder/$word/in" >"$folder/$word/out" 2>"$folder/$word/said" 7>&- &
  fi
  if ((seconds_left && SECONDS >= seconds_left - warning_seconds)); then
    warn expired $((warning_seconds - (warning_seconds < 135 ? warning_seconds / 3 : 45)))
  fi
  # How long a pre-empted job has left is not told, so the step's own grace holds until Slurm ends it.
  [[ -z $terminated ]] || warn preempted 86400
  if [[ -n $word ]] || ((SECONDS >= looked + 4)); then
    looked=$SECONDS
    ! is_in_use || echo busy
  fi
done

# Where Slurm tracks processes by their parents or groups, it would leave the commands running.
[[ -z $(list_commands) ]] || warn preempted 20
while [[ -n $(list_commands) ]]; do sleep 0.2; done
# shellcheck disable=SC2046
kill -KILL $(list_own_processes) $(jobs -rp) 2>/dev/null
exit 0
