  name: dev
  count: 4
name: edited
upload: [count.sh, payload]
setup:
  - {id: lasting, uses: counted, env: {mark: lasting}}
steps:
  - {id: work, run: 'bash count.sh 40; ls ~/left-*-lasting >/dev/null'}
  - id: copy
    run: sha256sum payload; [ $SORTIE_NODE_RANK != 1 ] || cp payload copy
    artifacts: [copy]
