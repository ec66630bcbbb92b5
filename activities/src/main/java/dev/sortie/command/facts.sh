# shellcheck shell=bash
# A function for serve.sh: prints what the machine is, as "fact NAME VALUE" lines.
print_facts() {
  local key value count
  echo "fact kernel $(uname -r)"
  if [[ -r /proc/cpuinfo ]]; then
    while IFS=: read -r key value; do
      [[ $key != 'model name'* ]] || { echo "fact cpu$value" && break; }
    done </proc/cpuinfo
  fi
  if [[ -r /opt/amazon/efa_installed_packages ]]; then
    sed -n 's/^# EFA installer version: */fact efa /p' /opt/amazon/efa_installed_packages
  fi
  command -v nvidia-smi >/dev/null || return 0
  { timeout 20 nvidia-smi --query-gpu=driver_version,name --format=csv,noheader 2>/dev/null || true; } | sort | uniq -c |
    while IFS=' ,' read -r count key value; do
      [[ $key != [0-9]*.* ]] || printf '%s\n' "fact driver $key" "fact gpu $count x $value"
    done
}
