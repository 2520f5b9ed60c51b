"""Twenty clients ask `fermi serve` at once, while another keeps using the page.

python -m benchmarks.serving [--model NAME] [--effort low]
"""

import argparse
import asyncio
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict

import httpx

from fermi_mcts._models import DEFAULT_MODEL

CLIENTS = 20
SHEET = "homes = 1 to 2 million\nbins = 1 to 3\nanswer = [homes] * [bins]"
PAUSE = 0.25

Latencies = dict[str, list[float]]


async def ask(client: httpx.AsyncClient, number: int) -> str:
    question = f"How many piano tuners work in a city of {number} million people?"
    reply = await client.post("/api/estimate", json={"question": question})
    if reply.is_success:
        return "own answer" if reply.json()["question"] == question else "another's answer"
    return f"status {reply.status_code}"


async def use_page(client: httpx.AsyncClient, draft: object, latencies: Latencies) -> None:
    """Load the page, and then make the call that it makes for an edit."""
    start = time.perf_counter()
    (await client.get("/")).raise_for_status()
    loaded = time.perf_counter()
    (await client.post("/page/view", json=draft)).raise_for_status()
    latencies["page"].append(loaded - start)
    latencies["edit"].append(time.perf_counter() - loaded)
    await asyncio.sleep(PAUSE)


def report(when: str, latencies: Latencies) -> None:
    for name, seconds in latencies.items():
        median, worst = 1000 * statistics.median(seconds), 1000 * max(seconds)
        print(f"{name}, {when}: median {median:.1f} ms, worst {worst:.1f} ms, n = {len(seconds)}")


async def measure(url: str, key: str) -> bool:
    keyed = {"Authorization": f"Bearer {key}"}
    async with httpx.AsyncClient(
        base_url=url, headers=keyed, timeout=None, trust_env=False
    ) as client:
        draft = (await client.post("/page/import?name=bins.fermi", content=SHEET)).json()
        await use_page(client, draft, defaultdict(list))  # Warms up.
        idle: Latencies = defaultdict(list)
        for _ in range(10):
            await use_page(client, draft, idle)

        busy: Latencies = defaultdict(list)
        start = time.perf_counter()
        crowd = asyncio.gather(*(ask(client, number + 1) for number in range(CLIENTS)))
        while not crowd.done():
            await use_page(client, draft, busy)
        outcomes = await crowd

    print(f"{CLIENTS} clients in {time.perf_counter() - start:.1f} s")
    for outcome in sorted(set(outcomes)):
        print(f"  {outcome}: {outcomes.count(outcome)}")
    report("idle", idle)
    report("meanwhile", busy)
    return set(outcomes) <= {"own answer", "status 429"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--effort", default="medium")
    flags = parser.parse_args()
    command = [sys.executable, "-m", "fermi_mcts", "serve", "--port", "0", "--no-browser"]
    command += ["--model", flags.model, "--effort", flags.effort]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                if address := re.search(r"(http://127\.0\.0\.1:\d+)/#key=(\w+)", line):
                    print(f"{flags.model}, effort {flags.effort}")
                    return 0 if asyncio.run(measure(*address.groups())) else 1
                print(line, end="", file=sys.stderr)
            return 1
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main())
