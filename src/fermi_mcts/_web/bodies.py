"""What a request may hold. Nothing here names a file, a model or an address."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from fermi_mcts._api import Estimate, parse_run
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._sheet.lines import MAX_QUESTION_LENGTH

MOST_ITERATIONS = 64
LONGEST_SEARCH = 300.0

Figure = Annotated[str, Field(max_length=200)] | float
Figures = Annotated[
    dict[Annotated[str, Field(max_length=200)], Figure],
    Field(max_length=100, description='By name, each a figure or a range: "20 to 60 kg".'),
]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Effort = Literal["low", "medium", "high"] | None
Unit = Annotated[str | None, Field(description="The answer's unit, such as km or USD.")]


def read_run(content: bytes) -> Estimate:
    """A run that a client sent, where any damage is the request's fault."""
    try:
        run = parse_run(content, "The run")
    except FermiError as error:
        raise InputError(str(error)) from error
    return run


Run = Annotated[Estimate, BeforeValidator(lambda fields: read_run(json.dumps(fields).encode()))]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Question(Body):
    question: str = Field(max_length=MAX_QUESTION_LENGTH)
    unit: Unit = None
    given: Figures = {}
    seed: Seed = 0
    effort: Effort = None
    iterations: int | None = Field(default=None, ge=1, le=MOST_ITERATIONS)
    time: float | None = Field(
        default=None,
        gt=0,
        le=LONGEST_SEARCH,
        description="Give the best answer within these seconds.",
    )


class Breakdown(Body):
    formula: str = Field(description="With each unknown in square brackets.")
    values: Figures = {}


class Worksheet(Breakdown):
    unit: Unit = None
    question: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    seed: Seed = 0


class Attempt(Breakdown):
    run: Run


class Edit(Body):
    run: Run
    values: Figures = {}
    formula: str | None = Field(default=None, description="Your own formula.")
    path: int | None = Field(default=None, description="The index of a path whose formula to take.")


class Refusal(BaseModel):
    detail: str
