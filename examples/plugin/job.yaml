name: plugin
description: Uses the step type that this folder's plugin adds.
params:
  megabytes: 16
cluster:
  provider: local
  count: 2
steps:
  - id: disk
    uses: write-speed
    with:
      megabytes: ${{ params.megabytes }}
    metrics:
      mb_per_sec: {min: 0.1, unit: MB/s}
  - id: tell
    nodes: head
    env:
      slowest: ${{ steps.disk.outputs.slowest }}
    run: echo "node $slowest writes slowest"
