# shellcheck shell=bash
# stop.sh FOLDER NAME...: ends every process of the named commands in a folder of commands, with TERM,
# five seconds' grace, then KILL. A name is a command's id, an attempt's, or `all`, which spares
# the steps that a named cluster keeps.
#
# A process is a command's if it has the command's SORTIE_COMMAND, writes to its pipes, is in its
# supervisor's session, or has such a process as its parent, group leader or session leader.
folder=$1
shift
# shellcheck source=record.sh
. "${0%/*}/record.sh"
shopt -s nullglob
# Patterns match much faster so.
LC_ALL=C

# Fills the arrays parent, group, session and born, by pid.
list_processes() {
  local file line pid
  parent=() group=() session=() born=()
  if [[ -d /proc/self ]]; then
    for file in /proc/[0-9]*/stat; do
      read -r line 2>/dev/null <"$file" || continue
      pid=${line%% *}
      drop_name
      # shellcheck disable=SC2086
      set -- $line
      [[ $1 == Z ]] || parent[pid]=$2 group[pid]=$3 session[pid]=$4 born[pid]=${20}
    done
  else
    while read -r pid line; do
      # shellcheck disable=SC2086
      set -- $line
      [[ $1 == Z* ]] || parent[pid]=$2 group[pid]=$3 session[pid]=$3 born[pid]=$5$6-$7
    done < <(LC_ALL=C ps -axo pid=,state=,ppid=,pgid=,lstart=)
  fi
}

# Whether the text starts with the path of one of the named commands.
is_named() {
  local id=${1#"$folder"/} name
  [[ $id != "$1" ]] || return
  id=${id%%[/ ]*}
  for name in "${names[@]}"; do
    [[ $name != "$id" && $name != "${id%.*}" ]] || return 0
    [[ $name != all || -e ${folder%/*}/kept/${id%%.*} ]] || return 0
  done
  return 1
}

# Prints the pids that bear a command's marks.
list_marked() {
  local where what
  if [[ -d /proc/self ]]; then
    {
      grep -zaHF "SORTIE_COMMAND=$folder/" /proc/[0-9]*/environ
      find /proc/[0-9]*/fd/[12] -maxdepth 0 -lname '*.pipe' -printf '%p:=%l\0'
    } 2>/dev/null | while IFS=: read -r -d '' where what; do
      where=${where#/proc/}
      ! is_named "${what#*=}" || echo "${where%%/*}"
    done
  else
    # shellcheck disable=SC2009
    ps -axEww -o pid=,command= | while read -r where what; do
      ! is_named "${what##* SORTIE_COMMAND=}" || echo "$where"
    done
  fi
}

# Adds to the array victim, which remembers those whose ties to the command have since died.
find_victims() {
  local pid grew=yes leader=()
  living=()
  # With no supervisor alive and nothing marked, the costly list of all processes can show no victim.
  ((${#supervisor[@]} + ${#victim[@]})) || [[ -n $(list_marked) ]] || return 0
  list_processes
  for pid in "${!supervisor[@]}"; do [[ ${born[pid]} != "${supervisor[pid]}" ]] || leader[pid]=yes; done
  for pid in $(list_marked); do [[ -z ${born[pid]} ]] || victim[pid]=${born[pid]}; done
  for pid in "${!victim[@]}"; do
    [[ -z ${born[pid]} || ${born[pid]} == "${victim[pid]}" ]] || unset 'victim[pid]'
  done
  while [[ -n $grew ]]; do
    grew=''
    for pid in "${!born[@]}"; do
      # A supervisor's own process group holds its copiers, which must see the last words out.
      [[ -z ${victim[pid]}${leader[group[pid]]} ]] || continue
      if [[ -n ${leader[parent[pid]]}${leader[session[pid]]}${victim[parent[pid]]}${victim[group[pid]]}${victim[session[pid]]} ]]; then
        victim[pid]=${born[pid]} grew=yes
      fi
    done
  done
  for pid in "${!victim[@]}"; do [[ -z ${born[pid]} ]] || living+=("$pid"); done
}

send() {
  local signal=$1 pid others=()
  for pid in "${@:2}"; do kill "-$signal" "$pid" 2>/dev/null || ! look_at "$pid" || others+=("$pid"); done
  # shellcheck disable=SC2016
  ((${#others[@]} == 0)) || sudo -n "$BASH" -c 'kill "$@"' - "-$signal" "${others[@]}" 2>/dev/null
}

# Whether a supervisor has yet to record its end, and so might yet start something.
is_unsettled() {
  local dir
  for dir in "${unended[@]}"; do
    read_record "$dir"
    [[ -n $how || $owner == "$PPID" ]] || ! owner_lives || return 0
  done
  return 1
}

end_processes() {
  local pid fresh warned=() pause=0.02
  SECONDS=0
  while find_victims; ((${#living[@]})) || is_unsettled; do
    if ((SECONDS > 15)); then
      echo "these processes outlived KILL: ${living[*]}" >&2
      return 1
    elif ((SECONDS > 5)); then
      send KILL "${living[@]}"
    else
      fresh=()
      for pid in "${living[@]}"; do [[ -n ${warned[pid]} ]] || warned[pid]=yes fresh+=("$pid"); done
      send TERM "${fresh[@]}"
    fi
    sleep "$pause"
    pause=0.15
  done
}

supervisor=() supervised=() victim=() unended=() entries=' '
if [[ $1 == --inside ]]; then
  names=("${@:2}")
  end_processes
  exit
fi

names=("$@")
if [[ $folder == */commands ]]; then
  for name; do : 2>/dev/null >"${folder%/*}/stopped/$name"; done
fi
read_boot
list_named "$folder" "$@"
for dir in "${named[@]}"; do
  is_named "$dir" || continue
  read_record "$dir"
  [[ -z $entry || $entries == *" $entry "* ]] || entries+="$entry "
  owner_lives || continue
  supervisor[owner]=$owner_born supervised[owner]=$dir
  [[ -n $how ]] || unended+=("$dir")
done

# A container that is gone has no processes, so a failure to get in is no error.
for entry in $entries; do
  read_way_in "${folder%/*}" "$entry" 2>/dev/null &&
    "${way_in[@]}" bash "$0" "$folder" --inside "$@" </dev/null >/dev/null 2>&1 &
done
wait
end_processes || exit

# At a run's end the supervisors must be gone too, and a line in this pipe lets them go.
SECONDS=0
for pid in "${!supervisor[@]}"; do
  while [[ $1 == all ]] && ((SECONDS < 3)) && look_at "$pid"; do
    echo 1<>"${supervised[pid]}/life"
    sleep 0.01
  done
done
