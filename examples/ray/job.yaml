name: ray
description: Starts Ray on every node, and runs a driver that uses them all.

params:
  nodes: 3
  samples: 2000000
  environment: {default: /home/ubuntu/ray, help: made in setup if it has no Ray}

cluster:
  provider: ec2
  instance_type: c5.xlarge
  count: ${{ params.nodes }}
  max_duration: 1h

upload: driver.py
shell_init: export PATH=$environment/bin:$PATH

setup:
  - id: packages
    unless: type ray
    run: |
      python3 -m venv "$environment"
      "$environment/bin/pip" install ray

steps:
  - id: pi
    uses: ray
    with:
      run: python driver.py "$samples"
      args: --object-store-memory 200000000
    timeout: 30m
    metrics:
      pi: {pattern: 'pi: (\S+)', min: 3.1, max: 3.2}
      nodes_used: 'nodes used: (\d+)'
