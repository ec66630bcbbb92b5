"""A SageMaker script for MPI: fits a line, with the gradients averaged over all ranks as Horovod would."""

import argparse
import json
import os

import numpy as np
from mpi4py import MPI

parser = argparse.ArgumentParser()
parser.add_argument("--epochs", type=int)
parser.add_argument("--learning-rate", type=float)
parser.add_argument("--train", default=os.environ["SM_CHANNEL_TRAIN"])
parser.add_argument("--model-dir", default=os.environ["SM_MODEL_DIR"])
args = parser.parse_args()

world = MPI.COMM_WORLD
print(
    f"rank {world.rank} of {world.size} on {os.environ['SM_CURRENT_HOST']},"
    f" fusion threshold {os.environ.get('HOROVOD_FUSION_THRESHOLD')},"
    f" NCCL_DEBUG {os.environ.get('NCCL_DEBUG')},"
    f" {'with' if 'AWS_SECRET_ACCESS_KEY' in os.environ else 'without'} AWS credentials"
)

x, y = np.loadtxt(os.path.join(args.train, "line.csv"), delimiter=",")[world.rank :: world.size].T
line = np.zeros(2)
for _ in range(args.epochs):
    miss = line[0] * x + line[1] - y
    line -= args.learning_rate * world.allreduce(np.array([2 * (miss * x).mean(), 2 * miss.mean()])) / world.size

loss = world.allreduce(((line[0] * x + line[1] - y) ** 2).mean()) / world.size
if world.rank == 0:
    print(f"loss: {loss:.8f}")
    with open(os.path.join(args.model_dir, "line.json"), "w") as model:
        json.dump({"slope": line[0], "intercept": line[1]}, model)
