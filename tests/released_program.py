"""A user's program, written against release 0.1 from its docs. It must run as it is: never edit it.

It asks with the `constant` method, which is the one that loads no model.
"""

import asyncio
import csv
import json
import math
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from mcp import Client, StdioServerParameters

import fermi_mcts as fm

COMMAND = [sys.executable, "-m", "fermi_mcts"]
QUESTION = "How many kettles are there in Cork?"
TEA = {
    "formula": "[drinkers] * [tea per drinker] * 1 week",
    "values": {"drinkers": 1000, "tea per drinker": "250 to 1000 mL/day"},
    "unit": "L",
}


def library():
    tea = fm.worksheet(TEA["formula"], TEA["values"], unit="L")
    assert (round(tea.value), tea.unit, tea.basis) == (3500, "L", "formula")
    assert tea.interval.low < tea.value < tea.interval.high
    assert [factor.name for factor in tea.factors] == ["drinkers", "tea per drinker"]
    assert fm.uncertainty(tea).look_up_first == "tea per drinker"
    assert round(fm.edit(tea, {"drinkers": 2000}).value) == 7000
    assert fm.compare(tea, "[pots] * 1 L", {"pots": 3500}).units_ok
    tea.save("tea.json")
    assert fm.load("tea.json") == tea
    fm.export(tea, "tea.md")
    assert "3,500" in Path("tea.md").read_text(encoding="utf-8")
    assert fm.estimate(QUESTION, method="constant", seed=1).value == 15_000
    assert fm.parse_quantity("2 km").to("m").value == 2000
    assert math.isclose(fm.fp_score(10, 100), 2 / 3)
    try:
        fm.worksheet("[a] + [b]", {"a": "1 kg", "b": "1 m"})
    except fm.InputError:
        return
    raise AssertionError("A mass was added to a length.")


def fermi(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, check=True).stdout


def commands():
    edited = json.loads(fermi("edit", "tea.json", "--set", "drinkers=10", "--json"))
    assert (round(edited["value"]), edited["interval"]["kind"]) == (35, "propagated")
    Path("keys.csv").write_text(f"question,answer\n{QUESTION},1500\n")
    fermi("eval", "keys.csv", "--method", "constant", "--out", "run")
    with open("run/results.csv", newline="") as file:
        assert math.isclose(float(next(csv.DictReader(file))["fp3"]), 2 / 3, rel_tol=1e-4)


def post(port, route, body):
    headers = {"Content-Type": "application/json"}
    address = f"http://127.0.0.1:{port}/api/{route}"
    request = urllib.request.Request(address, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=60) as reply:
        return reply.read()


def routes():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([*COMMAND, "serve", "--port", str(port), "--model", sys.argv[1]])
    try:
        while server.poll() is None and not is_listening(port):
            time.sleep(0.2)
        run = json.loads(post(port, "worksheet", TEA))
        edited = json.loads(post(port, "edit", {"run": run, "values": {"drinkers": 10}}))
        assert (round(run["value"]), round(edited["value"])) == (3500, 35)
        attempt = {"run": run, "formula": "[pots] * 1 L", "values": {"pots": 350}}
        assert round(json.loads(post(port, "compare", attempt))["decades"]) == -1
        assert post(port, "export/xlsx", run).startswith(b"PK")
    finally:
        server.terminate()
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def tools():
    arguments = [*COMMAND[1:], "mcp", "--method", "constant"]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        tea = (await client.call_tool("evaluate_worksheet", TEA)).structured_content
        assert round(tea["value"]) == 3500
        assert tea["uncertainty"]["look_up_first"] == "tea per drinker"
        asked = (await client.call_tool("estimate", {"question": QUESTION})).structured_content
        assert (asked["value"], asked["unit"]) == (15_000, "")


if __name__ == "__main__":
    library()
    commands()
    routes()
    asyncio.run(tools())
    print("It ran.")
