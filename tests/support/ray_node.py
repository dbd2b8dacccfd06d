"""A further Ray node on loopback. `ray start` joins a cluster only on an outward address."""

import argparse
import signal

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("gcs_address")
    parser.add_argument("--num-cpus", type=int)
    parser.add_argument("--num-gpus", type=int)
    parser.add_argument("--labels", type=lambda label: dict([label.split("=")]))
    settings = RayParams(
        **vars(parser.parse_args()),
        node_ip_address="127.0.0.1",
        object_store_memory=200_000_000,
        node_manager_port=0,
        min_worker_port=0,
        max_worker_port=0,
        dashboard_agent_listen_port=0,
        include_log_monitor=False,
    )
    node = Node(settings, head=False)
    print("Ray runtime started")
    signal.pause()
