name: torch-ddp
description: Trains with PyTorch's DDP on several nodes, with TensorBoard beside it.

params:
  nodes: 2
  steps: 2000
  per_run: {default: 0, help: "ends the run after so many steps, for another to resume; 0 for no limit"}
  board_port: {default: 6006, help: TensorBoard's port on the first node}
  environment: {default: /opt/pytorch, help: "the environment that has PyTorch: its folder, or its name in conda"}

cluster:
  provider: ec2
  instance_type: g5.xlarge
  image: /aws/service/deeplearning/ami/x86_64/oss-nvidia-driver-gpu-pytorch-2.7-ubuntu-22.04/latest/ami-id
  count: ${{ params.nodes }}
  max_duration: 2h

upload: .
# Before every command of every step, TensorBoard's too.
shell_init: |
  if [[ $environment == */* ]]; then export PATH=$environment/bin:$PATH; else conda activate "$environment"; fi
env:
  LOGS: logs/${{ run.id }}

setup:
  - id: packages
    unless: type tensorboard
    run: python -m pip install tensorboard

steps:
  - id: board
    uses: tensorboard
    with: {dir: logs, port: "${{ params.board_port }}"}
    continue_on_error: true   # on a shared host its port may be taken
  - id: train
    uses: torchrun
    with: {run: 'python train.py --steps "$steps" --per-run "$per_run" --logs "$LOGS" --weights weights.pt'}
    checkpoint: checkpoints   # it goes on from there after a lost node or a pre-emption
    silence: 10m
    metrics:
      accuracy: {pattern: 'accuracy: (\S+)', min: 0.9, better: higher}
    artifacts: [weights.pt, "logs/${{ run.id }}"]
