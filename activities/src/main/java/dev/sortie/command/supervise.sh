# shellcheck shell=bash disable=SC2094
# supervise.sh FOLDER: claims the command in the folder, runs it and records its end. It has a session
# of its own, and owes nothing to the connection that started it. Whoever started it reads its output
# until that is closed, which happens once the claim is settled.
dir=$1
bin=${0%/*}
# shellcheck source=record.sh
. "$bin/record.sh"

finish() {
  read_clock
  echo "end $1 $2 $now" >>"$dir/record"
  exec 7>&-
}

# Output goes through pipes because `echo >/dev/stderr` would truncate a file. The copiers do not append:
# then the Rust coreutils' cat would hold back all that follows the last newline.
# They outlast a shutdown's signals, so that a handler can still print.
start_copiers() {
  trap '' TERM HUP
  cat <&3 >"$dir/stdout" 3<&- 4<&- 5>&- 6>&- 7>&- &
  copiers=$!
  cat <&4 >"$dir/stderr" 3<&- 4<&- 5>&- 6>&- 7>&- &
  copiers="$copiers $!"
  exec 3<&- 4<&-
}

# A copier that sleeps has emptied its pipe, so there is no need to wait for children that hold it open.
# Fails if one has died, which takes a failed write, since this process still holds the pipes.
await_copiers() {
  local pid patience
  for pid in $copiers; do
    for ((patience = 2000; patience > 0; patience--)); do
      look_at "$pid" || return
      [[ $process_state != [SI] ]] || break
      sleep 0.005
    done
  done
}

# The command's last lines may still be in a child of its own, as after `exec > >(tee log)`.
await_filters() {
  local patience
  for ((patience = 50; patience > 0; patience--)); do
    kill -0 -- "-$child" || break
    sleep 0.02
  done
}

run() {
  local name groups pipes=named
  exec 7>&-
  export SORTIE_COMMAND=$dir
  if [[ -n $entry ]]; then
    read_way_in "${dir%/*/*}" "$entry" 2>&6 || exit
    # Docker for macOS runs containers in a virtual machine, which a named pipe does not reach.
    [[ $OSTYPE != darwin* ]] || pipes=attached
    for name in ${!SORTIE_SECRET_@}; do printf '%s\0' "$name=${!name}"; done |
      "${way_in[@]}" env "SORTIE_COMMAND=$dir" bash "$bin/enter.sh" inside "$pipes" >&5 2>&6 5>&- 6>&-
    exit
  fi
  exec 5>&- 6>&-
  # At a shutdown logind sends a login's processes HUP right after TERM, which would end a handler.
  read -r -d '' groups </proc/self/cgroup
  [[ $groups != */session-*.scope* || $signal == HUP ]] || trap '' HUP
  # In a pod, a login script would put the system's folders before those of the image's PATH.
  [[ $login == yes && -z $SORTIE_POD ]] || exec "$BASH" "$bin/enter.sh"
  # What login scripts print goes nowhere: enter.sh is the one that opens the pipes.
  export SORTIE_ENTER=$bin/enter.sh SORTIE_SSH_PATH=$PATH
  # shellcheck disable=SC2016
  local line='exec bash "$SORTIE_ENTER"'
  case ${SHELL##*/} in
    csh | tcsh) exec -l "$SHELL" -c "$line" ;;
    bash | dash | fish | ksh | sh | zsh) exec "$SHELL" -l -c "$line" ;;
    *) exec "$BASH" -l -c "$line" ;;
  esac
}

begin_stop() {
  "$BASH" "$bin/stop.sh" "${dir%/*}" "${dir##*/}" 5>&- 6>&- 7>&- &
  stopper=$!
}

# Sets $code. At the timeout, and when the node's timer has had a spot notice, it stops the command.
await_child() {
  code=142
  [[ -n $woken ]] || { wait "$child"; code=$?; }
  [[ -n $woken ]] || return 0
  [[ -n $shutdown ]] || begin_stop
  while kill -0 "$child" && kill -0 "${stopper:-$$}"; do sleep 0.1; done
  kill -0 "$child" || { wait "$child"; code=$?; }
}

# Leaves the marks of the command's end. If it is being stopped, waits for what it has left behind.
settle_grace() {
  local ranks=("$dir"/rank-*)
  [[ -z $spot_notice ]] || read_spot_grace || mark_signalled "$dir"
  [[ -e $dir/launcher && -e $dir/stopping ]] || mark_end "$dir" "$code"
  [[ ! -e ${ranks[0]} || -n $shutdown ]] || mark "$dir" died
  [[ ! -e $dir/hold ]] || rm -f "$dir/hold"
  [[ ! -e $dir/stopping || -n $stopper$shutdown ]] || begin_stop
}

# While this process lives, its session's number is not reused, and a stop can find what is in it. The
# run's last stop says when that is over, since children that nobody has reaped yet still seem alive here.
outlive_children() {
  local complaint
  wait
  while LC_ALL=C kill -0 -- "-$child" 2>"$dir/probe" ||
    { read -r complaint <"$dir/probe" && [[ $complaint == *permitted* ]]; }; do
    [[ -p $dir/life ]] && exec 8<>"$dir/life" && ! read -r -t 1 -u 8 _ || return
  done
}

# So that a later count tells whether the kernel has killed a process of this cgroup for want of memory.
note_memory_kills() {
  local controllers path file name count
  while IFS=: read -r _ controllers path; do
    case $controllers in
      memory) file=/sys/fs/cgroup/memory$path/memory.oom_control ;;
      '') file=/sys/fs/cgroup$path/memory.events ;;
      *) continue ;;
    esac
    # A container may see its own group at the top.
    [[ -e $file ]] || file=${file/"$path"/}
    while read -r name count; do
      [[ $name != oom_kill ]] || echo "memory $count $file" >>"$dir/record"
    done <"$file"
  done </proc/self/cgroup
}

read_boot
look_at $$
read_record "$dir"
# Before the claim, so that the command can still start when the lease is back.
if [[ -n $lease ]] && ! is_stopped "$dir"; then
  # shellcheck source=lease.sh
  . "$bin/lease.sh"
  join_lease "$lease" || { echo 'the lease on its GPUs has ended' && exit; }
  export SORTIE_LEASED_GPUS=$leased_gpus
fi
set -C
if ! true >"$dir/claim"; then
  [[ ! -e $dir/claim ]] || echo claimed
  exit
fi
set +C
woken='' overdue='' shutdown='' stopper='' timer=''
trap 'woken=yes' USR1
# Whoever waits for the command's end reads this pipe, which has no other writer.
exec 7<>"$dir/pulse"
echo "process $$ $process_born $boot" >>"$dir/record"
echo claimed
exec >/dev/null 2>&1
cd /

# The claim comes before this look, and a stop leaves its tombstone before it looks for claims.
if is_stopped "$dir"; then finish stopped 0 && exit; fi
if [[ $timeout == 0 ]]; then finish timeout 0 && exit; fi
if [[ -n $grace ]] && read_spot_notice && [[ -n $spot_notice ]]; then finish interrupted 0 && exit; fi

# Opened both ways at first, or each end would wait for the other. But only a copier may be left reading,
# so that its death does not leave the command waiting.
exec 5<>"$dir/stdout.pipe" 3<"$dir/stdout.pipe" 5>"$dir/stdout.pipe"
exec 6<>"$dir/stderr.pipe" 4<"$dir/stderr.pipe" 6>"$dir/stderr.pipe"
note_memory_kills
start_copiers
trap 'woken=yes overdue=yes' ALRM
# A shutdown signals all processes itself.
trap 'woken=yes shutdown=yes; mark_signalled "$dir"' TERM HUP
set -m
run &
child=$!
if [[ $timeout != none ]]; then
  { sleep "$timeout" && kill -ALRM $$; } 5>&- 6>&- 7>&- &
  timer=$!
fi
set +m
await_child

how='exit'
[[ -z $timer ]] || kill -- "-$timer"
read_spot_notice
[[ -z $grace ]] || settle_grace
# With no end in its record, a command whose handler has exited with 0 does not count as done.
[[ -z $shutdown ]] || exit
trap - TERM HUP
while [[ -n $stopper ]] && kill -0 "$stopper"; do wait "$stopper"; done
if [[ -n $spot_notice && $dir == */commands/* ]]; then
  # Whatever its status, the command did not finish its work, and its children may still be saving it.
  how=interrupted
  while [[ $spot_notice == saving && -z $grace ]]; do sleep 0.2 && read_spot_notice; done
elif [[ -n $overdue && -n $stopper ]]; then
  how=timeout
elif is_stopped "$dir"; then
  how=stopped
elif [[ ! -e $dir/entered ]]; then
  how=unentered
elif [[ $code == 0 && -s $dir/shell_init && ! -e $dir/initialized ]]; then
  how=uninitialized
elif [[ $code == 0 ]]; then
  await_filters
fi
await_copiers || how=unwritable
finish "$how" "$code"
exec 5>&- 6>&-
outlive_children
