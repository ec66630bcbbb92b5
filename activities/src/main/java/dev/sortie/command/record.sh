# shellcheck shell=bash disable=SC2034
# What every other script here knows about a command's folder. Like them it must run on bash 3.2
# without /proc, which is what the local provider meets on macOS.
#
# The folder's `record` only ever grows, by whole lines, inside the disk block that it got when it was
# made; so an exit status can still be written on a full disk.
#   plan TIMEOUT LOGIN ENTRY     by whoever made the folder
#   stop GRACE SIGNAL MARKS      by the same, if the step has a grace of its own
#   lease NAME                   by the same, if the command must join a lease on GPUs
#   process PID BORN BOOT        by the supervisor that claimed it
#   memory KILLS FILE            by that supervisor, where a file counts its cgroup's kills for want of memory
#   end HOW STATUS MICROSECONDS  by that supervisor
#
# Stops, supervisors and launchers tell each other the rest through files beside it.
#   stopping   when the signal was sent. Whoever makes this file sends it
#   cutoff     when the grace ends at the latest, since a node of the step is about to go
#   launcher   the user's processes are only the ranks, which guard.sh starts
#   rank-N     that rank is running
#   failed     the status and time of each rank that failed before the signal
#   hold       ranks on other nodes may still need this launcher
#   handled    a status of 128 + the signal is a script's, whose programs have handlers
#   over       the user's processes have ended
# Where MARKS is yes, the times of three empty files tell whether what the step has saved is whole.
#   signalled  the signal has been sent
#   died       a rank or the command failed before the signal, or was ended by KILL
#   cut        a rank or the command was ended by the signal itself

# Sets $boot.
read_boot() {
  if [[ -n ${SORTIE_POD-} ]]; then
    # The kernel's would be the same in the next pod on that host.
    boot=$SORTIE_POD
  elif [[ -r /proc/sys/kernel/random/boot_id ]]; then
    read -r boot </proc/sys/kernel/random/boot_id
  else
    boot=$(sysctl -n kern.bootsessionuuid)
  fi
}

# Sets $now, in microseconds.
read_clock() {
  now=${EPOCHREALTIME:-$(date +%s)000000}
  now=${now//[!0-9]/}
}

# Leaves in $line what follows the process's name in its /proc stat. ${line##*) } takes many times as long.
drop_name() {
  line=${line#*) }
  while [[ $line == *') '* ]]; do line=${line#*) }; done
}

# Sets $process_state and $process_born, which tells the process from a later one with its number.
# Fails if it has ended.
look_at() {
  local line
  if [[ -d /proc/self ]]; then
    read -r line 2>/dev/null <"/proc/$1/stat" || return
    drop_name
    # shellcheck disable=SC2086
    set -- $line
    process_born=${20}
  else
    line=$(LC_ALL=C ps -o state=,lstart= -p "$1") || return
    # shellcheck disable=SC2086
    set -- $line
    process_born=$3$4-$5
  fi
  process_state=${1:0:1}
  [[ $process_state != Z ]]
}

# Sets a variable for each field above, empty where its line is not there yet.
read_record() {
  local kind one two three
  timeout='' login='' entry='' owner='' owner_born='' owner_boot='' how='' status='' ended='' grace='' signal='' marks='' lease=''
  while read -r kind one two three; do
    case $kind in
      plan) timeout=$one login=$two entry=$three ;;
      stop) grace=$one signal=$two marks=$three ;;
      lease) lease=$one ;;
      process) owner=$one owner_born=$two owner_boot=$three ;;
      end) how=$one status=$two ended=$three ;;
    esac
  done <"$1/record"
}

# After read_record and read_boot.
owner_lives() {
  [[ -n $owner && $owner_boot == "$boot" ]] && look_at "$owner" && [[ $process_born == "$owner_born" ]]
}

# Under Slurm and in a pod, notice.sh gives the notice of a pre-emption or a time limit in the same way.
notice=${SORTIE_NOTICE:-/run/sortie-spot}

# Sets $spot_notice: empty, or what the node's timer has written since EC2 said that it will take the
# node back. That is "saving" while the commands that it sent TERM are still at work, then "saved".
read_spot_notice() {
  spot_notice=''
  [[ ! -e $notice-notice ]] || read -r spot_notice <"$notice-notice" || spot_notice=saving
}

# After a spot notice: sets $spot_grace to the seconds for which a grace may still last, with 45 left for
# the last copy. Fails under an earlier version's timer, which sends TERM itself and does not say when.
read_spot_grace() {
  local end
  spot_grace=70
  read -r end 2>/dev/null <"$notice-end" || return
  read_clock
  spot_grace=$((end - 45 - now / 1000000))
}

# cut_grace SECONDS FOLDER...
cut_grace() {
  local dir
  read_clock
  for dir in "${@:2}"; do [[ -e $dir/cutoff ]] || echo $((now / 1000000 + $1)) >"$dir/cutoff"; done
}

# Fails if the command has had its signal. A folder that takes no file is no reason to send none.
claim_stop() {
  local claimed=0
  read_clock
  set -C
  { echo $((now / 1000000)) || true; } 2>/dev/null >"$1/stopping" || [[ ! -e $1/stopping ]] || claimed=1
  set +C
  return "$claimed"
}

# mark FOLDER NAME, after read_record.
mark() {
  set -C
  [[ $marks != yes ]] || true 2>/dev/null >"$1/$2"
  set +C
}

# For a signal that has come from elsewhere, after read_record.
mark_signalled() { ! claim_stop "$1" || mark "$1" signalled; }

# mark_end FOLDER STATUS, of a rank or the command, after read_record.
mark_end() {
  if [[ $marks != yes || $2 == 0 ]]; then
    :
  elif [[ ! -e $1/stopping || $2 == 137 ]]; then
    mark "$1" died
  elif [[ ($2 == 143 || $2 == $((128 + $(kill -l "$signal")))) && ! -e $1/handled ]]; then
    mark "$1" cut
  fi
}

# Whether a stop has named this command, its attempt or the whole run. Undos are never refused, and on
# a named cluster the run's end spares the steps that are kept.
is_stopped() {
  local id=${1##*/} tombstones=${1%/*/*}/stopped
  [[ $1 == */commands/"$id" ]] &&
    [[ -e $tombstones/$id || -e $tombstones/${id%.*} || (-e $tombstones/all && ! -e ${1%/*/*}/kept/${id%%.*}) ]]
}

# list_named FOLDER NAME...: sets the array $named to the folders of the commands that these ids, these
# attempts or `all` may name. A long sweep has too many to look at each.
list_named() {
  local name dir
  named=()
  for name in "${@:2}"; do
    [[ $name != all ]] || { named=("$1"/*) && return; }
    for dir in "$1/$name" "$1/$name".*; do [[ ! -d $dir ]] || named+=("$dir"); done
  done
}

# Sets the array $way_in to the words that lead into step $2's container; $1 is the run's private folder.
read_way_in() {
  local word
  way_in=()
  [[ -f $1/entries/$2 ]] || { echo "step \"$2\" has started no container on this node" >&2 && return 1; }
  while IFS= read -r -d '' word; do way_in+=("$word"); done <"$1/entries/$2"
}
