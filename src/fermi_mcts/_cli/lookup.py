"""`fermi lookup`: the figures that are known."""

import json
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from fermi_mcts._api import lookups
from fermi_mcts._cli.flags import JsonFlag
from fermi_mcts._cli.terminal import out
from fermi_mcts._errors import NoAnswerError
from fermi_mcts._units import Quantity, format_quantity


def lookup(
    name: Annotated[str, typer.Argument(help='A quantity, such as "people per dentist".')],
    unit: Annotated[str | None, typer.Option(help="Only figures that fit this unit.")] = None,
    count: Annotated[int, typer.Option(help="How many to list.")] = 5,
    as_json: JsonFlag = False,
) -> None:
    """Search the published tables and the almanac. No language model is loaded."""
    facts = lookups.lookup(name, unit=unit, count=count)
    if as_json:
        print(json.dumps([fact.model_dump() for fact in facts]))
        return
    if not facts:
        raise NoAnswerError("No known figure is near that. Try other words, or another unit.")
    table = Table.grid(padding=(0, 2))
    for fact in facts:
        amount = format_quantity(Quantity(fact.value, fact.unit), figures=4 if fact.same else 3)
        source = fact.source + (f", from {fact.derived_from}" if fact.derived_from else "")
        sign = "=" if fact.same else "~"
        table.add_row(sign, fact.name, amount, Text(source, "dim"), style="bold" * fact.same)
    out.print(table)
