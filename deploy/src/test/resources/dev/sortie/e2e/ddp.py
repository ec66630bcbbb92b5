"""Trains with PyTorch's DDP, and saves every ten steps: ddp.py rank0|sharded in-place|rename|folders STEPS.

While /tmp/stall exists, a node that writes pauses in mid-save. Once /tmp/hurry exists on the first, it runs to the end."""

import hashlib
import io
import os
import shutil
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist

saver, layout, steps = sys.argv[1:]
folder = Path(os.environ["SORTIE_CHECKPOINT_DIR"])
if saver == "sharded":
    import torch.distributed.checkpoint as dcp

    class Writer(dcp.FileSystemWriter):
        def write_data(self, plan, planner):
            stall()
            return super().write_data(plan, planner)


def stall():
    if Path("/tmp/stall").exists():
        print("in mid-save")
        time.sleep(1000)


class SlowFile(io.FileIO):
    def write(self, data):
        if self.tell() > 10000:
            stall()
        return super().write(data)


def write(state, target):
    if saver == "sharded":
        dcp.save(state, storage_writer=Writer(target))
    elif rank == 0:
        target.mkdir(exist_ok=True)
        draft = target / ("draft" if layout == "rename" else "state.pt")
        with SlowFile(draft, "w") as file:
            torch.save(state, file)
        draft.replace(target / "state.pt")


def save(state):
    step = int(state["step"])
    target = folder / (f"step-{step}" if layout == "folders" else "latest")
    write(state, target)
    if layout == "folders":
        if rank == 0:
            (folder / "next").symlink_to(target)
            (folder / "next").replace(folder / "latest")
        for old in set(folder.glob("step-*")) - {target}:
            shutil.rmtree(old)
    if rank == 0:
        # For the test, which reads a copy's step from its list of files.
        for old in folder.glob("saved-*"):
            old.unlink()
        (folder / f"saved-{step}").touch()


def load(state):
    if not any(folder.iterdir()):
        return
    if saver == "sharded":
        dcp.load(state, checkpoint_id=folder / "latest")
    else:
        for name, value in torch.load(folder / "latest/state.pt").items():
            state[name].copy_(value)


dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(0)
model = torch.nn.Sequential(*(layer for _ in range(3) for layer in (torch.nn.Linear(48, 48), torch.nn.Tanh())))
# Otherwise DDP regroups its gradients after a process's first step, which changes the order of their sums.
parallel = torch.nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)
momenta = [torch.zeros_like(weights) for weights in model.parameters()]
state = {**model.state_dict(), **{f"momentum.{i}": it for i, it in enumerate(momenta)}, "step": torch.tensor(0)}
load(state)
if rank == 0:
    print(f"starts at {int(state['step'])};")

hurry = torch.tensor(0)
while state["step"] < int(steps):
    step = int(state["step"].add_(1))
    batch = torch.randn(16, 48, generator=torch.Generator().manual_seed(step * 10 + rank))
    model.zero_grad()
    (parallel(batch) - batch.sin()).square().mean().backward()
    with torch.no_grad():
        for weights, momentum in zip(model.parameters(), momenta, strict=True):
            weights -= 0.05 * momentum.mul_(0.9).add_(weights.grad)
    if not hurry:
        time.sleep(0.1)
        if step % 10 == 0:
            save(state)
        dist.broadcast(hurry.fill_(Path("/tmp/hurry").exists()), 0)
        if rank == 0:
            print(f"step {step};")

print("weights:", hashlib.sha256(b"".join(bytes(it.detach().view(torch.uint8).flatten().tolist()) for it in model.parameters())).hexdigest())
dist.destroy_process_group()
# With DDP, gloo's threads outlive their group, and one may abort the process while the interpreter shuts down.
sys.stdout.flush()
os._exit(0)
