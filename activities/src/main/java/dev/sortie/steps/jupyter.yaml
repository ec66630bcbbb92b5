description: JupyterLab on the node's loopback, reached through SSH.
params:
  dir: {default: ., help: The folder that it shows.}
  port: {default: 8888, help: Its port on the node.}
steps:
  - nodes: head
    background: true
    port: ${{ params.port }}
    run: |
      : "${dir?}" "${port?}"
      if ! type -P jupyter-lab >/dev/null; then
        echo "There is no jupyter-lab on the PATH. Install jupyterlab in setup, or activate its environment in shell_init." >&2
        exit 1
      fi
      [[ $dir != \~ && $dir != \~/* ]] || dir=$HOME${dir:1}
      mkdir -p -- "$dir"
      cd -- "$dir" || exit
      # The node's other users can reach its loopback too.
      if [[ -n ${JUPYTER_TOKEN:-} ]]; then
        echo path=/lab >>"$SORTIE_OUTPUT"
      else
        JUPYTER_TOKEN=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
        echo "path=/lab?token=$JUPYTER_TOKEN" >>"$SORTIE_OUTPUT"
      fi
      export JUPYTER_TOKEN
      exec jupyter-lab --no-browser --allow-root --ip=127.0.0.1 --port="$port" --ServerApp.port_retries=0
