import base64
import io
import json
import os
import sys
import threading
from pathlib import Path

import anyio
import openpyxl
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

sys.exit(main(["mcp", *sys.argv[2:]], open_model))
"""
TEA = {
    "formula": "[drinkers] * [tea per drinker] * 1 week",
    "values": {"drinkers": 1000, "tea per drinker": "250 to 1000 mL/day"},
    "unit": "L",
}


COFFEE = """# How much coffee does Germany drink?
want: L/day
population of Germany = 8.4 million person
cups = 1 to 4 cup/person/day
answer = [population of Germany] * [cups] * 150 mL/cup"""


def command_for(marks, *flags):
    kept = {name: os.environ[name] for name in ("FERMI_CONFIG", "FERMI_CACHE", "FERMI_EMBEDDER")}
    return StdioServerParameters(
        command=sys.executable,
        args=["-c", SERVER, str(marks), *flags],
        env={"PYTHONPATH": os.pathsep.join(sys.path), **kept},
    )


def test_a_real_client_is_told_of_an_error_mends_it_and_gets_a_workbook(tmp_path):
    marks = tmp_path / "marks"

    async def converse():
        async with Client(command_for(marks), read_timeout_seconds=60) as client:
            taught = [each for each in client.instructions.split("\n\n") if each[0] == "#"]
            examples = [await client.call_tool("calc", {"sheet": each}) for each in taught]
            assert [each.structured_content["warnings"] for each in examples] == [[], []]
            assert "| Galway | " in examples[1].content[0].text

            first = await client.call_tool("calc", {"sheet": COFFEE})
            report = first.content[0].text
            assert report.index("8.4 million is 9.9 times below") < report.index("About")
            assert json.loads(first.content[-1].text) == first.structured_content

            found = await client.call_tool("lookup", {"name": "population of Germany"})
            fact = json.loads(found.content[0].text)["facts"][0]
            assert fact["same"] and fact["source"] in report

            mended = {"sheet": COFFEE.replace("8.4 million", "?")}
            second = (await client.call_tool("calc", mended)).structured_content
            assert (second["value"], second["warnings"]) == (pytest.approx(fact["value"] * 0.3), [])
            file = (await client.call_tool("export", mended)).content[0].resource
            return second, file

    answer, file = anyio.run(converse)
    assert str(file.uri).endswith("/how-much-coffee-does-germany-drink.xlsx")
    book = openpyxl.load_workbook(io.BytesIO(base64.b64decode(file.blob)), data_only=True)
    assert book.active["B3"].value == pytest.approx(answer["value"])
    assert not marks.exists()


def call(tool, arguments):
    async def converse():
        async with Client(
            server_with(lambda options: pytest.fail("No model is needed."))
        ) as client:
            return await client.call_tool(tool, arguments)

    return anyio.run(converse)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("calc", {"sheet": COFFEE, "units": "mL"}, "no argument 'units'. It takes sheet, values"),
        ("estimate", {"question": TUNERS, "model": "x"}, "no argument 'model'"),
        ("evaluate_worksheet", TEA | {"sed": 1}, "no argument 'sed'"),
        ("export", {"sheet": COFFEE, "path": "out.xlsx"}, "no argument 'path'"),
        ("export", {"sheet": COFFEE, "format": "pptx"}, "'xlsx'"),
        ("calc", {"sheet": "a = 3 milion\nb = [c]"}, "'million'? In 'b': There is no line 'c'"),
        ("calc", {"sheet": "cats per barge = ?"}, "No figure is known for 'cats per barge'"),
        ("calc", {"sheet": ""}, "A sheet needs 1 to"),
        ("lookup", {"name": "dentists", "unit": "flurb"}, "flurb"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(tool, arguments, cause):
    result = call(tool, arguments)
    assert result.is_error and cause in result.content[0].text


def test_a_sheet_is_solved_for_an_input():
    sheet = "cups = ? cup\nanswer = [cups] * $2.50/cup - $400"
    solved = {"sheet": sheet, "solve": "cups", "target": 0}
    result = call("calc", solved)
    assert result.structured_content["value"] == pytest.approx(160)
    assert result.structured_content["solved_for"] == "cups"
    assert "Solved for cups: about 160 cups" in result.content[0].text
    assert "160 cups" in call("export", solved | {"format": "svg"}).content[0].resource.text
    refused = call("export", solved | {"format": "squiggle"})
    assert refused.is_error and "Squiggle cannot solve" in refused.content[0].text


def test_a_result_s_sheet_can_be_changed_and_exported_as_text():
    sheet = call("evaluate_worksheet", TEA).structured_content["sheet"]
    asked = {"sheet": sheet, "values": {"drinkers": 60}, "format": "fermi"}
    text = call("export", asked).content[0].resource.text
    assert call("calc", {"sheet": text}).structured_content["value"] == pytest.approx(210)


def test_a_real_client_calls_the_tools_over_stdio(tmp_path):
    marks = tmp_path / "marks"
    command = command_for(marks, "--no-facts")
    tokens, messages = [], []

    async def on_progress(progress, total, message):
        tokens.append(progress)

    async def on_message(message):
        messages.append(message)

    async def converse():
        async with Client(command, message_handler=on_message, read_timeout_seconds=60) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert {name: set(tool.input_schema["properties"]) for name, tool in tools.items()} == {
                "calc": {"sheet", "values", "unit", "above", "solve", "target", "seed"},
                "lookup": {"name", "unit", "count"},
                "export": {"sheet", "format", "values", "unit", "above", "solve", "target", "seed"},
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
