"""A SageMaker script with no MPI: each host takes its share of the rows, and the first adds up the shares."""

import json
import os
import socket
import time

PORT = 7077

hosts = json.loads(os.environ["SM_HOSTS"])
host = os.environ["SM_CURRENT_HOST"]
settings = json.loads(os.environ["SM_HPS"])

with open(os.path.join(os.environ["SM_CHANNEL_TRAIN"], "line.csv")) as rows:
    values = [float(row.split(",")[settings["column"]]) for row in rows][hosts.index(host) :: len(hosts)]
print(f"{host} of {hosts} has {len(values)} rows")

if host == hosts[0]:
    with socket.create_server(("", PORT)) as server:
        for _ in hosts[1:]:
            with server.accept()[0] as peer:
                values += json.load(peer.makefile())
    print(f"mean of {len(values)} rows: {round(sum(values) / len(values), settings['round-to'])}")
else:
    while True:
        try:
            with socket.create_connection((hosts[0], PORT)) as first:
                first.sendall(json.dumps(values).encode())
            break
        except ConnectionRefusedError:
            time.sleep(0.5)
