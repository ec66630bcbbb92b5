# shellcheck shell=bash
: "${port?}" "${ip?}"
answers() {
  local address
  for address in 127.0.0.1 ::1 "$ip"; do
    if (exec 3<>"/dev/tcp/$address/$port") 2>/dev/null; then return 0; fi
  done
  return 1
}
