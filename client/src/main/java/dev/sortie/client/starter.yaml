# A Sortie job. `sortie check` prints its plan or its mistakes, and `sortie run` runs it.
# `sortie steps` lists the step types, and `sortie schema` lets your editor complete the keys.

# Set one with `-p nodes=4`. Commands get each as a variable of its own name.
params:
  nodes: 2
  epochs: 3

# The machines. For real ones, put one of the blocks below in its place.
cluster:
  provider: local                # folders and processes on this machine
  count: ${{ params.nodes }}

# cluster:
#   provider: ssh                # hosts where `ssh HOST true` works
#   hosts: [gpu1, ubuntu@gpu2]

# cluster:
#   provider: slurm
#   login: me@login.example.edu
#   gpus: 1

# cluster:
#   provider: kubernetes         # wherever kubectl points
#   image: my/training:1
#   gpus: 1

# cluster:
#   provider: ec2                # launched for the run, and terminated after it
#   region: us-east-1
#   instance_type: g4dn.xlarge
#   count: ${{ params.nodes }}
#   max_duration: 2h             # they power off then, even if this machine is gone

# upload: .                      # copies this folder to each node, less what .gitignore excludes
# secrets: [WANDB_API_KEY]       # taken from your shell, and masked in the logs

# Prepares a node. It is repeated on one that is new or has rebooted.
setup:
  - id: prepare
    run: echo "node $SORTIE_NODE_RANK of $SORTIE_NUM_NODES has $SORTIE_GPUS_PER_NODE GPUs"
    attempts: 3

# The work. A step runs on all nodes at once, when the step before it has ended.
steps:
  - id: train
    run: |
      for ((epoch = 1; epoch <= epochs; epoch++)); do
        echo "epoch $epoch loss $((120 / epoch))"
      done
      echo "trained for $epochs epochs" >model.txt
    gang: true                   # if one node fails, all stop
    timeout: 10m
    metrics:                     # read from the output, stored, and compared with earlier runs
      loss: {pattern: 'loss (\S+)', better: lower}
    artifacts: [model.txt]       # `sortie fetch RUN` brings them here

  - id: summary
    nodes: head
    env:
      loss: ${{ steps.train.metrics.loss }}
    run: echo "the last loss was $loss"
