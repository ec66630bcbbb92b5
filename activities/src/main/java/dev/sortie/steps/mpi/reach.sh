# shellcheck shell=bash
# A refusal shows that packets get there and back. Open MPI would wait for ever where they do not.
: "${targets[*]?}"
port=$((40000 + RANDOM % 20000))
for target in "${targets[@]}"; do
  # shellcheck disable=SC2016
  answer=$(LC_ALL=C timeout 10 bash -c 'exec 3<>"/dev/tcp/$0/$1"' "$target" "$port" 2>&1) || [[ $answer == *refused* ]] || {
    echo "This node cannot reach its peer $target: TCP port $port gives ${answer:+"\"${answer##*: }\""}${answer:+, }no answer. Open MPI needs every TCP port open between the nodes: check their firewall or security group, and the interface." >&2
    exit 1
  }
done
