name: parameter-server
description: Trains with TensorFlow on groups of workers and parameter servers that share an EFS folder.

params:
  efs: {help: "the file system's id, such as fs-0123456789abcdef0"}
  workers: 2
  servers: 1
  steps: 300
  clocks: {default: max, help: "the workers' GPU clocks: max, MEMORY,GRAPHICS, or empty to leave them"}
  environment: {default: /home/ubuntu/tensorflow, help: made in setup if it has no TensorFlow}

# For instances that you have already, see tagged.yaml.
cluster:
  provider: ec2
  groups:
    worker: {count: "${{ params.workers }}", instance_type: g4dn.xlarge}
    ps: {count: "${{ params.servers }}", instance_type: c5.xlarge}
  max_duration: 2h

upload: train.py
shell_init: export PATH=$environment/bin:$PATH
env:
  SHARED: /efs/${{ run.id }}

setup:
  - {id: efs, uses: efs, with: {id: "${{ params.efs }}", path: /efs}, attempts: 3}
  - {id: gpu, needs: [], nodes: worker, uses: gpu, with: {clocks: "${{ params.clocks }}", persistence: true}}
  - id: packages
    needs: []
    unless: python -m pip show --quiet tensorflow || python -c 'import tensorflow'
    run: |
      python3 -m venv "$environment"
      "$environment/bin/pip" install 'tensorflow[and-cuda]'

steps:
  - id: train
    uses: tensorflow
    with:
      run: |
        mkdir -p "$SHARED"
        python train.py --steps "$steps" --out "$SHARED" 2>&1 | tee "$SHARED/$SORTIE_GROUP-$SORTIE_NODE_RANK.log"
    timeout: 1h
    metrics:
      error: {pattern: 'error: (\S+)', max: 0.05, better: lower}
    artifacts: ["/efs/${{ run.id }}/*"]
