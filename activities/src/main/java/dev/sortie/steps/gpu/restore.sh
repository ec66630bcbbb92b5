# shellcheck shell=bash
: "${saved?}"
[[ -f $saved ]] || exit 0
smi=$(type -P nvidia-smi)
status=0
while read -r index setting; do
  as_root "$smi" --id="$index" "$setting" </dev/null || status=1
done <"$saved"
rm "$saved"
exit "$status"
