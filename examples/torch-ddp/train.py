"""Learns to tell two rings of points apart, with one process for each GPU, or else each node."""

import argparse
import os
import signal
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.tensorboard import SummaryWriter


def rings(count, device):
    labels = torch.randint(2, (count,), device=device)
    angles = torch.rand(count, device=device) * 2 * torch.pi
    radii = 1 + labels + 0.15 * torch.randn(count, device=device)
    return torch.stack([radii * angles.cos(), radii * angles.sin()], dim=1), labels


def save(path, step, net, optimizer):
    torch.save({"step": step, "net": net.state_dict(), "optimizer": optimizer.state_dict()}, path + ".part")
    os.replace(path + ".part", path)


def load(path, net, optimizer):
    """Returns the number of steps that are done."""
    if not os.path.exists(path):
        return 0
    saved = torch.load(path, map_location="cpu")
    net.load_state_dict(saved["net"])
    optimizer.load_state_dict(saved["optimizer"])
    return saved["step"]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--per-run", type=int, default=0)
    parser.add_argument("--logs", required=True)
    parser.add_argument("--weights", required=True)
    args = parser.parse_args()

    gpu = torch.cuda.is_available()
    device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if gpu else "cpu")
    if gpu:
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if gpu else "gloo")
    rank = dist.get_rank()
    print(f"rank {rank} of {dist.get_world_size()} on {device}, over {dist.get_backend()}")

    torch.manual_seed(rank)
    net = nn.Sequential(nn.Linear(2, 32), nn.ReLU(), nn.Linear(32, 2)).to(device)
    model = DistributedDataParallel(net)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    checkpoint = os.path.join(os.environ.get("SORTIE_CHECKPOINT_DIR", "."), "model.pt")
    done = load(checkpoint, net, optimizer)
    print(f"starting from step {done}")
    signals = []
    signal.signal(signal.SIGTERM, lambda number, _: signals.append(number))
    board = SummaryWriter(args.logs, flush_secs=5) if rank == 0 else None

    last = min(args.steps, done + args.per_run) if args.per_run else args.steps
    for step in range(done + 1, last + 1):
        # A step's data do not depend on where the training has started.
        torch.manual_seed(step * dist.get_world_size() + rank)
        points, labels = rings(256, device)
        loss = nn.functional.cross_entropy(model(points), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if board and step % 50 == 0:
            board.add_scalar("loss", loss.item(), step)
            print(f"step {step} loss {loss.item():.4f}")
        if step % 50 == 0:
            # The signal reaches the ranks at slightly different times.
            stop = torch.tensor(len(signals), device=device)
            dist.all_reduce(stop)
            if rank == 0 and (stop or step % 5000 == 0):
                save(checkpoint, step, net, optimizer)
            if stop:
                if board:
                    board.close()
                return

    # Each rank had other data, so these agree only if the gradients were shared.
    print(f"checksum {sum(weight.sum().item() for weight in net.parameters()):.5f}")
    if board:
        save(checkpoint, max(done, last), net, optimizer)
        points, labels = rings(4096, device)
        print(f"accuracy: {(net(points).argmax(1) == labels).float().mean():.4f}")
        board.close()
        torch.save(net.state_dict(), args.weights)


if __name__ == "__main__":
    main()
    dist.barrier()
    dist.destroy_process_group()
    # With DDP, gloo's threads outlive their group, and one may abort the process while Python shuts down.
    sys.stdout.flush()
    os._exit(0)
