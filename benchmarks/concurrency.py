"""Time `fermi batch` against a stand-in with fixed latency, at a concurrency of 1 and of 16.

python -m benchmarks.concurrency
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

from fermi_mcts._cli import main
from tests.server.stand_in import MODEL, StandIn

LATENCY = 0.5
SERVERS = {"one sample a request": (1, 16), "any number": (128, 64)}
"""The samples that one request brings, and the questions that make 64 requests."""


def measure(
    most_choices: int, questions: int, concurrency: int, latency: float = LATENCY
) -> tuple[float, int]:
    """The seconds that the batch takes, and the most HTTP requests that one question made."""
    towns = [f"{chr(65 + n // 26)}{chr(97 + n % 26)}ton" for n in range(questions)]
    with (
        StandIn(most_choices=most_choices, latency=latency) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        file = Path(folder, "questions.txt")
        file.write_text("".join(f"How many kettles are there in {town}?\n" for town in towns))
        model = ["--model", MODEL, "--base-url", server.url, "--concurrency", str(concurrency)]
        started = time.perf_counter()
        with contextlib.redirect_stderr(io.StringIO()) as remarks:
            if main(["batch", str(file), "--out", f"{folder}/answers.csv", *model]):
                raise SystemExit(remarks.getvalue())
        seconds = time.perf_counter() - started
        return seconds, max(sum(town in str(body) for body in server.bodies) for town in towns)


if __name__ == "__main__":
    measure(128, 2, 16, latency=0)  # Loads the units and the reference tables.
    print(f"{'The server gives':24}{'requests':>9}{'1 at once':>11}{'16 at once':>12}{'ratio':>7}")
    for name, server in SERVERS.items():
        (alone, requests), (together, _) = measure(*server, 1), measure(*server, 16)
        print(f"{name:24}{requests:9}{alone:9.1f} s{together:10.1f} s{alone / together:7.1f}")
