"""Learns to tell two rings of points apart, with one process for each GPU, or else each node."""

import argparse
import os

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


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, required=True)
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
    board = SummaryWriter(args.logs, flush_secs=5) if rank == 0 else None

    for step in range(1, args.steps + 1):
        points, labels = rings(256, device)
        loss = nn.functional.cross_entropy(model(points), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if board and step % 50 == 0:
            board.add_scalar("loss", loss.item(), step)
            print(f"step {step} loss {loss.item():.4f}")

    # Each rank had other data, so these agree only if the gradients were shared.
    print(f"checksum {sum(weight.sum().item() for weight in net.parameters()):.5f}")
    if board:
        points, labels = rings(4096, device)
        print(f"accuracy: {(net(points).argmax(1) == labels).float().mean():.4f}")
        board.close()
        torch.save(net.state_dict(), args.weights)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
