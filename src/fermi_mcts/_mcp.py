"""The MCP server: tools for an agent's own sheet, and tools that ask the model."""

import base64
import inspect
from collections.abc import Mapping
from functools import cache, partial
from typing import Annotated, Any, Literal
from urllib.parse import quote

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    BlobResourceContents,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    TextContent,
    TextResourceContents,
    Tool,
    ToolAnnotations,
)
from pydantic import Field

from fermi_mcts._api import (
    Estimate,
    Uncertainty,
    estimate_of,
    lookups,
    summary,
    uncertainty,
    working,
    worksheet,
)
from fermi_mcts._api.estimates import Progress, answer, check_model, model_for, prepare
from fermi_mcts._api.review import reviewed
from fermi_mcts._errors import FermiError
from fermi_mcts._export import render
from fermi_mcts._export.formats import MEDIA_TYPES, Kind, file_name, rendered
from fermi_mcts._models import ModelOptions, Opener
from fermi_mcts._models.loader import model_name
from fermi_mcts._record import Record
from fermi_mcts._search.problem import Problem
from fermi_mcts._sheet import Factor, Interval, Sheet, read_sheet
from fermi_mcts._version import __version__

INSTRUCTIONS = """\
Estimates with units, 90% ranges and sources. Write the reasoning yourself as a sheet, and let
`calc` check and compute it. Mend what it points out, then hand the user a file from `export`.
`lookup` finds figures with sources. These three are quick, and use no language model.
`estimate` and `follow_up` have a small, slow model write the sheet in your place.

A sheet is plain text, with one `name = value` to a line:

# What does our coffee cost? (The first comment is the question.)
want: EUR/year
staff = 40 person
cups = 1.5 to 3 cup/person/day  # a 90% range; also `50 ± 10%`, or `2 to 8, likely 3`
days = 220 day/year
price = €0.30/cup
answer = [staff] * [cups] * [days] * [price]
case dear: price = +20%

- Names may have spaces. A formula puts them in square brackets, and may use + - * / ^, min, max,
  ceil, floor, round, sqrt, log and exp. `want:` is the answer's unit.
- Give each number its unit. Units convert themselves and counted things cancel, so write no
  `* 12` or `/ 1000`. Two currencies need a line for the rate: `USD per EUR = ? USD/EUR`.
- `population of Spain = ? person` is looked up. Name public figures in full like that, even
  when you type the value: `calc` then tells you if yours is far from the published one.

For a table, declare up to three indexes. A step that uses a line that varies does so too, and
sum, mean, min or max bring it back to one figure, which the answer must be:

# What will our gyms take?
each site: Cork, Galway
each year: 2027 to 2031
members[Cork] = 900 member
members[Galway] = 500 to 800 member
fee = €420/member/year
takings = [members] * [fee] * (1 + 6%) ^ ([year] - 2027)
answer = sum([takings])

- `sum([takings], site)` is over one index, and `[takings[2031]]` is one member.
- A member's line can be looked up too: `population[Spain] = ? person`.
- For a break-even, call `calc` with `solve`, an input's name, and `target`, the answer to reach.
"""

Figures = Annotated[
    dict[str, str | float],
    Field(
        max_length=100,
        description='By name, each a figure ("2.7 million") or a 90% range ("20 to 60 kg").',
    ),
]
UnitText = Annotated[str | None, Field(description="The answer's unit, such as km, L/day or USD.")]
Seed = Annotated[int, Field(description="The same seed gives the same result.")]
SheetText = Annotated[
    str | Sheet,
    Field(description="Lines of `name = value`, as in the instructions, or a result's `sheet`."),
]
Threshold = Annotated[
    str | float | None, Field(description="A figure whose chance of being passed is wanted.")
]
Solve = Annotated[str | None, Field(description="The name of an input to solve for.")]
Target = Annotated[str | float | None, Field(description="The answer that `solve` is to give.")]


class Answer(Record):
    """An estimate without its paths and tree, which would only fill the caller's context."""

    value: float
    unit: str
    solved_for: str | None = None
    interval: Interval
    basis: Literal["formula", "guess", "prose"]
    sheet: Sheet | None
    second_opinion: Sheet | None = None
    formula: str | None
    factors: tuple[Factor, ...]
    uncertainty: Uncertainty | None
    warnings: tuple[str, ...]
    changes: tuple[str, ...] = ()
    host: str | None = None


class Facts(Record):
    facts: list[lookups.Fact]


class Exported(Record):
    """Describes the file, which is the result's embedded resource."""

    name: str
    media_type: str
    size: int
    answer: str
    warnings: tuple[str, ...]


class StrictServer(MCPServer):
    """Refuses an unknown argument, which the SDK would drop, and passes our errors on."""

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.description = inspect.cleandoc(tool.description or "")
            tool.input_schema = tool.input_schema | {"additionalProperties": False}
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known)):
                raise ToolError(
                    f"{name} has no argument {unknown[0][:100]!r}. It takes {', '.join(known)}."
                )
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            # The SDK withholds the message of any error but its own, and logs it as a crash.
            if isinstance(error.__cause__, FermiError):
                raise ToolError(str(error.__cause__)) from None
            raise


def create_server(
    options: ModelOptions, method: str, settings: Mapping[str, object], opener: Opener
) -> MCPServer:
    server = StrictServer(
        "fermi-mcts", instructions=INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tool = partial(server.tool, annotations=ToolAnnotations(read_only_hint=True))
    model = cache(partial(model_for, method, options, opener))
    one_at_a_time = anyio.CapacityLimiter(1)

    def search(problem: Problem, context: Context) -> Estimate:
        told = -1

        def report(progress: Progress) -> None:
            nonlocal told
            anyio.from_thread.check_cancelled()
            if progress.usage.tokens > told:  # The protocol's progress must rise.
                told = progress.usage.tokens
                anyio.from_thread.run(context.report_progress, told, None, f"{told:,} tokens")

        return answer(problem, model(), report)

    async def asked(problem: Problem, context: Context) -> CallToolResult:
        check_model(problem, model_name(options))
        found = await anyio.to_thread.run_sync(search, problem, context, limiter=one_at_a_time)
        return _result(found)

    @tool()
    def calc(
        sheet: SheetText,
        values: Figures | None = None,
        unit: UnitText = None,
        above: Threshold = None,
        solve: Solve = None,
        target: Target = None,
        seed: Seed = 0,
    ) -> Annotated[CallToolResult, Answer]:
        """Check and compute a sheet, such as "homes = 200\\nanswer = [homes] * 90 to 150 L/day".

        Gives the answer, its 90% range, each case, and the inputs that matter most. It names a
        line whose units do not fit, and an input that is far from a known figure. `values`
        replaces lines' values. No language model is used.
        """
        changes = {"unit": unit, "above": above, "solve": solve, "target": target}
        return _result(reviewed(sheet, settings, values=values, seed=seed, **changes))

    @tool()
    def lookup(
        name: Annotated[str, Field(description='One quantity, such as "households in Spain".')],
        unit: Annotated[str | None, Field(description="Only figures that fit this unit.")] = None,
        count: Annotated[int, Field(ge=1, le=lookups.MOST_FOUND)] = 5,
    ) -> Annotated[CallToolResult, Facts]:
        """The known figures nearest to a name, each with its 90% range and its source.

        `same` marks the very quantity, which a `?` line would take. The others are only near in
        meaning, so read their names. Cite neither the source "almanac", which is model-written,
        nor a figure with `derived_from`, which was rescaled from that other entry.
        """
        return _structured(Facts(facts=lookups.lookup(name, unit=unit, count=count)))

    @tool()
    def export(
        sheet: SheetText,
        format: Kind = "xlsx",
        values: Figures | None = None,
        unit: UnitText = None,
        above: Threshold = None,
        solve: Solve = None,
        target: Target = None,
        seed: Seed = 0,
    ) -> Annotated[CallToolResult, Exported]:
        """Compute a sheet as `calc` does, and return it as a file, in an embedded resource.

        xlsx is a workbook with live formulas; svg is a chart for a slide; csv has plain cells;
        md and html are reports; fermi is the sheet as text, with its sources; squiggle is
        Squiggle source; and json is the whole result.
        """
        changes = {"unit": unit, "above": above, "solve": solve, "target": target}
        return _file(reviewed(sheet, settings, values=values, seed=seed, **changes), format)

    @tool()
    async def estimate(
        question: str,
        context: Context,
        unit: UnitText = None,
        given: Figures | None = None,
        effort: Literal["low", "medium", "high"] | None = None,
        seed: Seed = 0,
    ) -> Annotated[CallToolResult, Answer]:
        """Estimate a quantity that cannot be looked up, such as the piano tuners in Chicago.

        A small language model proposes formulas and guesses their factors, and code does the
        arithmetic. Put facts that you know in `given`. Check the factors that come back, and
        correct them with `calc` and its `values`. The first call loads the model, and may be slow.
        """
        chosen = {**settings, "effort": effort or settings.get("effort")}
        problem = prepare(
            question, method=method, unit=unit, seed=seed, given=given, settings=chosen
        )
        return await asked(problem, context)

    @tool()
    async def follow_up(
        request: str, sheet: SheetText, context: Context, seed: Seed = 0
    ) -> Annotated[CallToolResult, Answer]:
        """Change an earlier result, as in "what if we had 60 vans?", "per month" or "add tax".

        Pass that result's `sheet` as it came, or its text. Only what the request names changes.
        """
        earlier = estimate_of(read_sheet(sheet) if isinstance(sheet, str) else sheet, seed)
        problem = prepare(request, seed=seed, settings=settings, method=method, earlier=earlier)
        return await asked(problem, context)

    @tool()
    def evaluate_worksheet(
        formula: str, values: Figures, unit: UnitText = None, question: str = "", seed: Seed = 0
    ) -> Annotated[CallToolResult, Answer]:
        """Evaluate your own formula with units and ranges. It needs no model, so it is quick.

        Put each unknown in square brackets, as in "[homes] * [water per home] * 1 week". A formula
        may use + - * / ^, sqrt, log, exp, min, max, ceil, pi and numbers with units. Units convert
        themselves, so write no conversion factors. Gives the value, its 90% range and each factor's
        share in it.
        """
        return _result(worksheet(formula, values, unit=unit, question=question, seed=seed))

    return server


def _result(estimate: Estimate) -> CallToolResult:
    fields = estimate.model_dump(include=set(Answer.model_fields))
    fields["warnings"] = (*working.doubts(estimate), *estimate.warnings)
    brief = Answer(
        **fields, solved_for=summary.solved_for(estimate), uncertainty=uncertainty(estimate)
    )
    return _structured(brief, TextContent(type="text", text=render(estimate, ".md").decode()))


def _file(estimate: Estimate, kind: Kind) -> CallToolResult:
    content, name = rendered(estimate, kind), file_name(estimate.question, kind)
    uri, media_type = f"fermi:///{quote(name)}", MEDIA_TYPES[kind]
    resource = (
        BlobResourceContents(uri=uri, mime_type=media_type, blob=base64.b64encode(content).decode())
        if kind == "xlsx"
        else TextResourceContents(uri=uri, mime_type=media_type, text=content.decode())
    )
    about = Exported(
        name=name,
        media_type=media_type,
        size=len(content),
        answer=summary.answer_in_words(estimate),
        warnings=estimate.warnings,
    )
    return _structured(about, EmbeddedResource(type="resource", resource=resource))


def _structured(record: Record, *before: ContentBlock) -> CallToolResult:
    """The record ends the text content too, since some clients show a model nothing else."""
    text = TextContent(type="text", text=record.model_dump_json())
    return CallToolResult(
        content=[*before, text], structured_content=record.model_dump(mode="json")
    )
