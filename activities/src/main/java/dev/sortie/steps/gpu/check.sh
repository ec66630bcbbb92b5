# shellcheck shell=bash
: "${count?}"
type -P nvidia-smi >/dev/null || fail "There is no nvidia-smi here. Use an image that has NVIDIA's driver."
answer=$(query name,ecc.errors.uncorrected.volatile.total,retired_pages.pending 2>&1) ||
  fail "nvidia-smi fails or hangs here, so the driver or a GPU is broken: $answer"

found=0 faults=''
while IFS=, read -r index name errors pending; do
  [[ $index =~ ^[0-9]+$ ]] || { faults+=${index:+$'\n'"$index $name"} && continue; }
  found=$((found + 1))
  echo "GPU $index: $name"
  if [[ $errors =~ ^[1-9] ]]; then
    faults+=$'\n'"GPU $index has had $errors uncorrected memory errors since its driver was loaded."
  elif [[ $pending == Yes ]]; then
    faults+=$'\n'"GPU $index has memory pages waiting to be retired."
  elif [[ $name$errors$pending =~ ERR!|Unknown\ Error|GPU\ is\ lost|requires\ reset ]]; then
    faults+=$'\n'"GPU $index does not answer: $name, $errors, $pending."
  fi
done <<<"$answer"

# From Ampere on, rows are remapped where pages were retired.
while IFS=', ' read -r bus pending failed; do
  [[ ! $pending$failed =~ 1|Yes ]] || faults+=$'\n'"The GPU at $bus has a memory row whose remapping is pending or has failed."
done <<<"$(timeout 60 nvidia-smi --query-remapped-rows=gpu_bus_id,remapped_rows.pending,remapped_rows.failure --format=csv,noheader 2>/dev/null | grep '^[0-9A-Fa-f]*:' || true)"

[[ -z $faults ]] || fail "A GPU is sick. Reboot the node, and replace it if that does not help.$faults"
((found > 0 && found == ${count:-found})) || fail "wanted ${count:-1 or more} GPUs, found $found"
echo "count=$found" >>"$SORTIE_OUTPUT"
