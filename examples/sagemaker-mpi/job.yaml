name: sagemaker-mpi
description: Runs two scripts that were written for SageMaker, one on each host and one under MPI.

params:
  nodes: 2
  ranks_per_node: 2
  epochs: 40

cluster:
  provider: ec2
  instance_type: g4dn.xlarge
  count: ${{ params.nodes }}
  max_duration: 1h

upload: "*.py"
forward_aws: true
shell_init: export PYTHONPATH=$PWD/packages

setup:
  - id: packages
    unless: python3 -c 'import mpi4py, numpy'
    run: python3 -m pip install --target packages mpi4py numpy
  - id: data
    run: |
      mkdir -p data
      awk 'BEGIN { for (i = 0; i < 4000; i++) { x = 2 * rand() - 1; print x "," 3 * x + 1 } }' >data/line.csv

steps:
  - id: plain
    uses: sagemaker-script
    with:
      entry_point: hosts.py
      hyperparameters: {column: 1, round-to: 2}
      channels: {train: data}     # or s3://my-bucket/line

  - id: horovod
    uses: sagemaker-script
    env: {HOROVOD_FUSION_THRESHOLD: 16777216, HOROVOD_HIERARCHICAL_ALLREDUCE: 1}
    with:
      entry_point: train.py
      hyperparameters: {epochs: "${{ params.epochs }}", learning-rate: 5e-1}
      channels: {train: data}
      mpi:
        slots: ${{ params.ranks_per_node }}
        args: --tag-output --bind-to none --map-by slot -x NCCL_DEBUG=WARN -mca pml ob1 -mca btl ^openib
    silence: 10m
    metrics:
      loss: {pattern: 'loss: (\S+)', max: 0.001, better: lower}
    artifacts: [ml/model]
