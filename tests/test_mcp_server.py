import json
import os
import sys
import threading
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from scripted import TUNERS, ScriptedModel

from fermi_mcts import ModelError, _mcp
from fermi_mcts._models import ModelOptions

# The real command, with a scripted model that is noisy and leaves a mark each time it loads.
SERVER = """
import os
import sys
from fermi_mcts._cli import main
from scripted import ScriptedModel

def open_model(options):
    print("Loading", flush=True)
    with open(sys.argv[1], "a") as marks:
        marks.write("loaded ")
    return ScriptedModel()

sys.exit(main(["mcp", "--no-facts"], open_model))
"""
TEA = {
    "formula": "[drinkers] * [tea per drinker] * 1 week",
    "values": {"drinkers": 1000, "tea per drinker": "250 to 1000 mL/day"},
    "unit": "L",
}


def test_a_real_client_calls_the_tools_over_stdio(tmp_path):
    marks = tmp_path / "marks"
    command = StdioServerParameters(
        command=sys.executable,
        args=["-c", SERVER, str(marks)],
        env={"PYTHONPATH": os.pathsep.join(sys.path), "FERMI_CONFIG": str(tmp_path / "none.toml")},
    )
    tokens, messages = [], []

    async def on_progress(progress, total, message):
        tokens.append(progress)

    async def on_message(message):
        messages.append(message)

    async def converse():
        async with Client(command, message_handler=on_message, read_timeout_seconds=60) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert {name: set(tool.input_schema["properties"]) for name, tool in tools.items()} == {
                "estimate": {"question", "unit", "given", "effort", "seed"},
                "follow_up": {"request", "sheet", "seed"},
                "evaluate_worksheet": {"formula", "values", "unit", "question", "seed"},
            }

            tea = (await client.call_tool("evaluate_worksheet", TEA)).structured_content
            assert (tea["value"], tea["unit"]) == (pytest.approx(3500), "L")
            assert tea["interval"]["high"] == pytest.approx(7000, rel=0.01)
            assert tea["uncertainty"]["look_up_first"] == "tea per drinker"

            wrong = await client.call_tool("evaluate_worksheet", TEA | {"unit": "kg"})
            assert wrong.is_error and "mass" in wrong.content[0].text
            slip = await client.call_tool(
                "evaluate_worksheet", TEA | {"values": TEA["values"] | {"drinkers": "2 milion"}}
            )
            assert slip.is_error and "'million'" in slip.content[0].text
            empty = await client.call_tool("estimate", {"question": " "})
            assert empty.is_error and "The question is empty." in empty.content[0].text
            assert not marks.exists()

            ask = {"question": TUNERS}
            first = await client.call_tool("estimate", ask, progress_callback=on_progress)
            assert first.structured_content["value"] == pytest.approx(90)
            assert "About 90" in first.content[0].text
            given = {"given": {"population of Chicago": "5.4 million"}}
            second = await client.call_tool("estimate", ask | given)
            assert 5.4e6 in [factor["value"] for factor in second.structured_content["factors"]]

    anyio.run(converse)
    assert marks.read_text() == "loaded "
    assert len(tokens) > 1 and tokens == sorted(set(tokens))
    assert not [message for message in messages if isinstance(message, Exception)]


def test_the_recipe_works_as_pasted_with_no_path_in_another_folder(fermi, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.md").write_text("We have 40 vans.")
    status, printed, _ = fermi("mcp", "--recipe", "--no-facts", "--docs", "notes.md")
    entry = json.loads(printed)["mcpServers"]["fermi"]
    assert status == 0 and str(tmp_path / "notes.md") in entry["args"]
    command = StdioServerParameters(**entry | {"env": entry["env"] | {"PATH": ""}}, cwd="/")

    async def converse():
        async with Client(command, read_timeout_seconds=60) as client:
            return await client.call_tool("evaluate_worksheet", TEA)

    assert anyio.run(converse).structured_content["value"] == pytest.approx(3500)


def test_a_follow_up_takes_the_sheet_that_came_back():
    model = ScriptedModel(lambda request: ["done" if request.prompt.lead else "set: drinkers = 60"])

    async def converse():
        async with Client(server_with(lambda options: model)) as client:
            tea = (await client.call_tool("evaluate_worksheet", TEA)).structured_content
            return await client.call_tool("follow_up", {"request": "for 60", "sheet": tea["sheet"]})

    assert anyio.run(converse).structured_content["value"] == pytest.approx(210)


def server_with(open_model):
    return _mcp.create_server(ModelOptions(), "fermi-mcts", {"facts": False}, open_model)


def test_a_model_that_failed_to_load_is_tried_again():
    faults = [ModelError("The disk is full.")]

    def open_model(options):
        if faults:
            raise faults.pop()
        return ScriptedModel()

    async def converse():
        async with Client(server_with(open_model)) as client:
            return [await client.call_tool("estimate", {"question": TUNERS}) for _ in range(2)]

    failed, answered = anyio.run(converse)
    assert failed.is_error and "The disk is full." in failed.content[0].text
    assert answered.structured_content["value"] == pytest.approx(90)


def test_a_cancelled_call_stops_the_search():
    started, cancelled, batches = threading.Event(), threading.Event(), []

    class Slow(ScriptedModel):
        def generate(self, requests):
            batches.append(requests)
            started.set()
            assert cancelled.wait(30)
            return super().generate(requests)

    async def converse():
        server = server_with(lambda options: Slow())
        async with Client(server) as client, anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "estimate", {"question": TUNERS})
            await anyio.to_thread.run_sync(started.wait, 30)
            assert not (await client.call_tool("evaluate_worksheet", TEA)).is_error
            calls.cancel_scope.cancel()
            cancelled.set()

    anyio.run(converse)
    assert len(batches) == 1
