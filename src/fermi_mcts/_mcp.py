"""The MCP server: tools that ask the model, and one that only does arithmetic."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from typing import Annotated, Literal

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from fermi_mcts._api import Estimate, Uncertainty, estimate_of, summary, uncertainty, worksheet
from fermi_mcts._api.estimates import Progress, answer, check_model, model_for, prepare
from fermi_mcts._errors import FermiError
from fermi_mcts._export import render
from fermi_mcts._models import ModelOptions, Opener
from fermi_mcts._models.loader import model_name
from fermi_mcts._record import Record
from fermi_mcts._search.problem import Problem
from fermi_mcts._sheet import Factor, Interval, Sheet
from fermi_mcts._version import __version__

Figures = Annotated[
    dict[str, str | float],
    Field(
        max_length=100,
        description='By name, each a figure ("2.7 million") or a 90% range ("20 to 60 kg").',
    ),
]
Unit = Annotated[str | None, Field(description="The answer's unit, such as km, L/day or USD.")]
Seed = Annotated[int, Field(description="The same seed gives the same result.")]


class Answer(Record):
    """An estimate without its paths and tree, which would only fill the caller's context."""

    value: float
    unit: str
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


def create_server(
    options: ModelOptions, method: str, settings: Mapping[str, object], opener: Opener
) -> MCPServer:
    server = MCPServer("fermi-mcts", version=__version__, log_level="WARNING")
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

    @tool()
    async def estimate(
        question: str,
        context: Context,
        unit: Unit = None,
        given: Figures | None = None,
        effort: Literal["low", "medium", "high"] | None = None,
        seed: Seed = 0,
    ) -> Annotated[CallToolResult, Answer]:
        """Estimate a quantity that cannot be looked up, such as the piano tuners in Chicago.

        A small language model proposes formulas and guesses their factors, and code does the
        arithmetic. Put facts that you know in `given`. Check the factors that come back, and
        correct them with evaluate_worksheet. The first call loads the model, and may be slow.
        """
        chosen = {**settings, "effort": effort or settings.get("effort")}
        with _told_to_the_caller():
            problem = prepare(
                question, method=method, unit=unit, seed=seed, given=given, settings=chosen
            )
            check_model(problem, model_name(options))
            found = await anyio.to_thread.run_sync(search, problem, context, limiter=one_at_a_time)
            return _result(found)

    @tool()
    async def follow_up(
        request: str, sheet: Sheet, context: Context, seed: Seed = 0
    ) -> Annotated[CallToolResult, Answer]:
        """Change an earlier result, as in "what if we had 60 vans?", "per month" or "add tax".

        Pass that result's `sheet` as it came. Only what the request names changes.
        """
        with _told_to_the_caller():
            earlier = estimate_of(sheet, seed)
            problem = prepare(request, seed=seed, settings=settings, method=method, earlier=earlier)
            check_model(problem, model_name(options))
            found = await anyio.to_thread.run_sync(search, problem, context, limiter=one_at_a_time)
            return _result(found)

    @tool()
    def evaluate_worksheet(
        formula: str, values: Figures, unit: Unit = None, question: str = "", seed: Seed = 0
    ) -> Annotated[CallToolResult, Answer]:
        """Evaluate your own formula with units and ranges. It needs no model, so it is quick.

        Put each unknown in square brackets, as in "[homes] * [water per home] * 1 week". A formula
        may use + - * / ^, sqrt, log, exp, min, max, ceil, pi and numbers with units. Units convert
        themselves, so write no conversion factors. Gives the value, its 90% range and each factor's
        share in it.
        """
        with _told_to_the_caller():
            return _result(worksheet(formula, values, unit=unit, question=question, seed=seed))

    return server


@contextmanager
def _told_to_the_caller() -> Iterator[None]:
    """The SDK withholds the message of any error but its own."""
    try:
        yield
    except FermiError as error:
        raise ToolError(str(error)) from error


def _result(estimate: Estimate) -> CallToolResult:
    fields = estimate.model_dump(include=set(Answer.model_fields))
    fields["warnings"] = (*summary.doubts(estimate), *estimate.warnings)
    brief = Answer(**fields, uncertainty=uncertainty(estimate))
    return CallToolResult(
        content=[TextContent(type="text", text=render(estimate, ".md").decode())],
        structured_content=brief.model_dump(mode="json"),
    )
