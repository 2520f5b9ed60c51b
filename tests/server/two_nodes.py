"""Runs the `fermi` command on a Ray cluster of two nodes, and kills one worker halfway.

Its first argument is a folder, in which each worker leaves a note when it loads the model.
"""

import importlib
import os
import signal
import sys
import time
from pathlib import Path

import ray
from ray.cluster_utils import Cluster

from fermi_mcts._cli import main
from fermi_mcts._models import open_model
from fermi_mcts._research.cluster import without_dashboard

NOTES = Path(sys.argv[1])


def open_mortal(options):
    node = ray.get_runtime_context().get_node_id()
    with open(NOTES / "loads", "a") as loads:
        print(node, os.getpid(), file=loads)
    while len((NOTES / "loads").read_text().splitlines()) < 2:  # So that both nodes take part.
        time.sleep(0.1)
    importlib.import_module("fermi_mcts._models.server.connection").FIRST_WAIT = 0.001
    model = open_model(options)
    generate = model.generate

    def generate_or_die(requests):
        if "Daton" in requests[0].prompt.query and not (NOTES / "killed").exists():
            (NOTES / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return generate(requests)

    model.generate = generate_or_die
    return model


if __name__ == "__main__":
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 80_000_000}
    cluster = Cluster()
    try:
        with without_dashboard():
            cluster.add_node(include_dashboard=False, **node)
        cluster.add_node(**node)
        sys.exit(main([*sys.argv[2:], "--ray", cluster.address, "--workers", "2"], open_mortal))
    finally:
        cluster.shutdown()
