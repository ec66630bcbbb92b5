# shellcheck shell=bash disable=SC2154
# Finds the commands on a node whose processes all have SORTIE_NOTICE=$notice, and tells them that it is about to go.
# See read_spot_notice in record.sh.

list_own_processes() { grep -lszxF "SORTIE_NOTICE=$notice" /proc/[0-9]*/environ | tr -cd '0-9\n'; }

# Prints the supervisor's pid and the folder of each command that has not ended.
list_commands() {
  local pid script dir
  for pid in $(list_own_processes); do
    { IFS= read -r -d '' _ && IFS= read -r -d '' script && IFS= read -r -d '' dir; } <"/proc/$pid/cmdline" || continue
    [[ $script == */bin/supervise.sh ]] && grep -q "^process $pid " "$dir/record" &&
      ! grep -q '^end ' "$dir/record" && echo "$pid $dir"
  done 2>/dev/null
}

has_foreground_command() {
  local command
  while read -r _ command; do
    grep -qzx '[xv]SORTIE_BACKGROUND=true' "$command/inputs" || return 0
  done < <(list_commands)
  return 1
}

# warn WHY SECONDS: each supervisor gives its command the step's signal, and at most so much grace.
warn() {
  local pid
  [[ ! -e $notice-notice ]] || return 0
  echo "$1" >"$notice-why"
  # A supervisor leaves the last 45 seconds before this time to the checkpoint's copy.
  echo $(($(date +%s) + $2 + 45)) >"$notice-end"
  echo saved >"$notice-notice"
  while read -r pid _; do kill -USR1 "$pid"; done < <(list_commands)
  echo "$1"
}
