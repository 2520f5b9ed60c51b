"""What the almanac, the tables and the embedder add to a start and to memory, and a look-up's time.

python -m benchmarks.lookup
"""

import statistics
import time

import psutil

from fermi_mcts import calc, lookup
from fermi_mcts._facts.almanac import almanac


def timed(call, *arguments, **keywords):
    """Milliseconds on the clock, and of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    call(*arguments, **keywords)
    return 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - cpu)


def main():
    calc("answer = 2 km/hour * 3 USD/kg")  # Every command loads this much.
    memory = psutil.Process().memory_info().rss
    print("The first look-up: {:.0f} ms, {:.0f} ms of CPU".format(*timed(lookup, "vets in Peru")))
    asked = [almanac().entry(row) for row in range(0, len(almanac().names), 100)]
    times = [timed(lookup, f"likely {e.names[0]}", unit=e.unit, count=3) for e in asked]
    for what, each in zip(("on the clock", "of CPU"), zip(*times, strict=True), strict=True):
        median, slow = statistics.median(each), statistics.quantiles(each, n=20)[-1]
        print(f"{len(each)} more: median {median:.1f} ms {what}, and 95% under {slow:.1f} ms")
    print(f"Memory added: {(psutil.Process().memory_info().rss - memory) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
