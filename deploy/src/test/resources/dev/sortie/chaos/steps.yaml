  count: 4
upload: [count.sh, payload]
setup:
  - id: prepare
    unless: bash count.sh 3; false
    run: bash count.sh 10
    until: bash count.sh 3
  - {id: lasting, uses: counted, env: {mark: lasting}}
steps:
  - {id: long, silence: 1m, run: bash count.sh 200}
  - id: gang
    needs: [lasting]
    gang: true
    attempts: 2
    retry_delay: 100ms
    # Rank 2 fails the first attempt, and the others must be stopped. A fault may hold up their start,
    # so it waits until they have connected to say that their lines are out.
    run: |
      [ $SORTIE_ATTEMPT = 1 ] || { ! pgrep -fx 'sleep 1000' && exec bash count.sh 40; }
      bash count.sh 10
      if [ $SORTIE_NODE_RANK = 2 ]; then
        perl -e 'socket S, 2, 1, 0; setsockopt S, 1, 2, 1; bind S, pack "Snx12", 2, 7777 or die; listen S, 9; accept C, S for 1 .. 3'
        exit 1
      fi
      set -- $SORTIE_NODE_IPS
      until { : >/dev/tcp/$3/7777; } 2>/dev/null; do sleep 0.2; done
      sleep 1000
  - id: flaky
    needs: [lasting]
    attempts: 2
    retry_delay: 100ms
    run: bash count.sh 10; [ $SORTIE_NODE_RANK$SORTIE_ATTEMPT != 11 ]
  - id: scoped
    attempts: 2
    retry_delay: 100ms
    steps:
      - {id: inner, uses: counted, env: {mark: inner}}
      - id: check
        continue_on_error: true
        run: |
          bash count.sh 5
          test -e ~/left-$SORTIE_RUN_ID-inner
          echo "id=${SORTIE_COMMAND##*/}" >>"$SORTIE_OUTPUT"
      - id: twice
        nodes: head
        env: {id: "${{ steps.check.outputs.id }}"}
        run: test $id = check.2.run
  - {id: swept, needs: [lasting], foreach: {lines: [11, 12, 13]}, run: bash count.sh $lines}
  - id: copy
    needs: [lasting]
    run: sha256sum payload; [ $((SORTIE_NODE_RANK % 3)) != 0 ] || cp payload copy
    artifacts: [copy]
  - id: last
    needs: [long, gang, scoped, swept]
    run: bash count.sh 20; echo 42 >result
    metrics: {lines: {pattern: 'stdout (\d+)', take: sum, min: 210, max: 210}}
    artifacts: [result]
