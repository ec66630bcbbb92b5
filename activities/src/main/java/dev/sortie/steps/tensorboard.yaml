description: TensorBoard on the node's loopback, reached through SSH.
params:
  dir: {default: ., help: The folder of the event files.}
  port: {default: 6006, help: Its port on the node.}
steps:
  - nodes: head
    background: true
    port: ${{ params.port }}
    run: |
      : "${dir?}" "${port?}"
      if ! type -P tensorboard >/dev/null; then
        echo "There is no tensorboard on the PATH. Install it in setup, or activate its environment in shell_init." >&2
        exit 1
      fi
      [[ $dir != \~ && $dir != \~/* ]] || dir=$HOME${dir:1}
      [[ $dir == *://* ]] || mkdir -p -- "$dir"
      exec tensorboard --logdir="$dir" --host=127.0.0.1 --port="$port"
