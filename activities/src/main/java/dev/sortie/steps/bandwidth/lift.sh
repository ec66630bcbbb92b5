# shellcheck shell=bash
[[ -f ${saved?} ]] || exit 0
{ read -r limited_in && read -ra words; } <"$saved"
# A reboot has lifted it.
[[ $limited_in != "${boot?}" ]] || set_root "${words[@]}"
rm "$saved"
