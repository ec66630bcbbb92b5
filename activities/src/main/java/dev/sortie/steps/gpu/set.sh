# shellcheck shell=bash
: "${saved?}" "${clocks?}" "${persistence?}"
need_root "Changing a GPU's settings"
smi=$(type -P nvidia-smi)
now=$(query persistence_mode,clocks.applications.memory,clocks.applications.graphics,clocks.max.memory,clocks.max.graphics)

# A second attempt must not take the first one's settings for the machine's own.
if [[ ! -f $saved ]]; then
  while IFS=, read -r index mode memory graphics _; do
    [[ -z $clocks || ! $memory$graphics =~ ^[0-9]+$ ]] || echo "$index --applications-clocks=$memory,$graphics"
    [[ -z $persistence ]] || echo "$index --persistence-mode=$([[ $mode == Enabled ]] && echo 1 || echo 0)"
  done <<<"$now" >"$saved.draft"
  mv "$saved.draft" "$saved"
fi

while IFS=, read -r index _ _ _ memory graphics; do
  [[ -z $persistence ]] || as_root "$smi" --id="$index" --persistence-mode="$persistence"
  [[ -n $clocks ]] || continue
  [[ $clocks == max ]] && wanted=$memory,$graphics || wanted=$clocks
  # Where it has no such clocks, nvidia-smi only warns.
  as_root "$smi" --id="$index" --applications-clocks="$wanted" || true
  [[ $'\n'$(query clocks.applications.memory,clocks.applications.graphics)$'\n' == *$'\n'"$index,$wanted"$'\n'* ]] ||
    fail "GPU $index does not take the clocks $wanted. \"nvidia-smi -q -d SUPPORTED_CLOCKS\" lists those that it has."
done <<<"$now"
