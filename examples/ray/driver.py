"""Estimates pi by throwing darts, with a task on each node of the cluster."""

import random
import socket
import sys

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy


@ray.remote
def throw(darts):
    return socket.gethostname(), sum(random.random() ** 2 + random.random() ** 2 < 1 for _ in range(darts))


ray.init()  # finds the cluster by RAY_ADDRESS
nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
share = int(sys.argv[1]) // len(nodes)
results = ray.get(
    [throw.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)).remote(share) for node in nodes]
)
for host, hits in results:
    print(f"{host}: {hits} of {share}")
print(f"nodes used: {len({host for host, _ in results})}")
print(f"pi: {4 * sum(hits for _, hits in results) / (share * len(nodes)):.5f}")
