"""Time a default question against a server with 200 ms latency: 16 requests at once, and one.

python -m benchmarks.concurrency
"""

import statistics

from fermi_mcts import estimate, load_model
from tests.server.stand_in import MODEL, StandIn

QUESTION = "How many piano tuners work in Chicago?"
LATENCY = 0.2
SEEDS = range(3)
SERVERS = {"one sample a request": 1, "four samples a request": 4, "any number": 128}


def measure(most_choices: int, concurrency: int) -> tuple[float, float]:
    """The mean seconds and HTTP requests of a question."""
    with StandIn(most_choices=most_choices) as server:
        model = load_model(MODEL, base_url=server.url, concurrency=concurrency)
        estimate(QUESTION, model=model)  # Loads the units and the almanac.
        server.latency = LATENCY
        server.bodies.clear()
        runs = [estimate(QUESTION, model=model, seed=seed) for seed in SEEDS]
        return statistics.fmean(run.usage.seconds for run in runs), len(server.bodies) / len(runs)


if __name__ == "__main__":
    print(f"{'The server gives':24}{'requests':>9}{'1 at once':>11}{'16 at once':>12}{'ratio':>7}")
    for name, most_choices in SERVERS.items():
        (alone, requests), (together, _) = measure(most_choices, 1), measure(most_choices, 16)
        print(f"{name:24}{requests:9.0f}{alone:9.2f} s{together:10.2f} s{alone / together:7.1f}")
