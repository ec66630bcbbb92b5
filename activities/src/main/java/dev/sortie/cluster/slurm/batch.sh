# shellcheck shell=bash
# The job's script. It starts one resident on each node, and ends them, and so the job, when all are idle,
# when Sortie gives the job up or when Slurm ends it. Its output is the job's log.
: "${name?}" "${count?}" "${idle_seconds?}" "${warning_seconds?}" "${resident?}" "${has_gpus?}"

IFS='|' read -r left list < <(squeue --noheader --jobs "$SLURM_JOB_ID" --format '%L|%N')
list=${SLURM_JOB_NODELIST:-$list} seconds=0
if [[ $left =~ ^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$ ]]; then
  seconds=$((((10#0${BASH_REMATCH[2]} * 24 + 10#0${BASH_REMATCH[4]}) * 60 + 10#${BASH_REMATCH[5]}) * 60 + 10#${BASH_REMATCH[6]}))
fi
nodes=$(scontrol show hostnames "$list" | head -n "$count" | paste -sd ,)
for variable in ${!SLURM_NTASKS@} SLURM_NPROCS SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_GPUS_PER_TASK; do unset "$variable"; done

# Not every cluster hides the GPUs that a job has not asked for.
hidden=()
[[ $has_gpus == true || -n ${CUDA_VISIBLE_DEVICES-} ]] || hidden=(CUDA_VISIBLE_DEVICES=)

ending=''
trap 'ending=yes' TERM
# In a process group of its own, since srun answers a TERM by killing its tasks.
set -m
coproc residents {
  exec srun --jobid "$SLURM_JOB_ID" --job-name "$name" --nodelist "$nodes" --nodes "$count" --ntasks "$count" --ntasks-per-node 1 \
    --overlap --whole --mem 0 --cpu-bind none --mpi none --no-kill --kill-on-bad-exit=0 --wait 0 --export ALL \
    env "${hidden[@]}" bash -c "$resident" sortie-resident "$name" "$seconds" "$warning_seconds" "$nodes" "$count"
}
set +m
exec 8<&"${residents[0]}"
orders=${residents[1]}

ready=0 used=$SECONDS begun=''
until [[ -n $ending || -e $HOME/.sortie/slurm/$name.over ]]; do
  part=''
  if read -r -t 1 -u 8 part; then
    word=$begun$part begun=''
    case $word in
      ready) ((++ready < count)) || echo ready ;;
      busy) used=$SECONDS ;;
      *) echo "$word" ;;
    esac
  elif (($? > 128)); then
    # The time may run out in the middle of a line.
    begun+=$part
  else
    break
  fi
  ((SECONDS < used + idle_seconds)) || { echo "idle for $idle_seconds s" && break; }
done
exec {orders}>&-
{ printf %s "$begun" && cat <&8; } | grep -vx busy
exit 0
