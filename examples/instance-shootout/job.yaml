name: instance-shootout
description: Runs one benchmark on each of several instance types.

params:
  types: [c5.xlarge, c6i.xlarge, m5.xlarge, c6g.xlarge]
  seconds: 20

matrix: {type: "${{ params.types }}"}
max_parallel: 2

cluster:
  provider: ec2
  instance_type: ${{ vars.type }}
  max_duration: 20m

upload: bench.py

steps:
  - id: bench
    run: python3 bench.py "$seconds"
    metrics:
      sha256: {pattern: 'sha256: (\S+)', unit: MB/s, better: higher}
      memory_copy: {pattern: 'copy: (\S+)', unit: MB/s, better: higher}
