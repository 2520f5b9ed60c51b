"""Run a `fermi` command and report its memory: python -m benchmarks.memory ARGUMENT..."""

import resource
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil


def main() -> None:
    command = subprocess.Popen([sys.executable, "-m", "fermi_mcts", *sys.argv[1:]])
    watched, resident = psutil.Process(command.pid), []
    while command.poll() is None:
        with suppress(psutil.Error):
            resident.append(watched.memory_info().rss)
        time.sleep(0.5)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"peak: {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.2f} GB")
    fifths = [f"{np.median(part) / 1e9:.2f}" for part in np.array_split(resident, 5) if len(part)]
    print(f"median in each fifth of the run: {', '.join(fifths)} GB")


main()
