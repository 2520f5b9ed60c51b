"""Frozen, checked records: those stored with a format number, groups of options, and usage."""

from __future__ import annotations

import difflib
import json
from collections.abc import Collection, Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import check_format


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Stored(Record):
    """A record that is a file, or a line of one. `name` is what errors call that."""

    format: int
    """Each kind's default is the newest that it reads."""

    @classmethod
    def from_json(cls, content: bytes, name: str) -> Self:
        try:
            fields = json.loads(content)  # Given bytes, it finds the encoding and skips a BOM.
        except (ValueError, RecursionError) as error:
            raise FermiError(f"{name} is damaged, or not JSON: {error}.") from error
        return cls.from_fields(fields, name)

    @classmethod
    def from_fields(cls, fields: object, name: str) -> Self:
        stated = fields.get("format") if isinstance(fields, dict) else None
        check_format(stated, cls.model_fields["format"].default, name)
        try:
            record = cls.model_validate(fields)
            record.model_dump_json()  # JSON can spell half a character, which cannot be written.
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "its record"
            raise FermiError(f"{name} is damaged at {place}: {fault['msg']}.") from error
        except ValueError as error:
            raise FermiError(f"{name} is damaged: it holds text that is not Unicode.") from error
        return record


class Usage(Record):
    """What a model has spent."""

    prompt_tokens: int = 0
    generated_tokens: int = 0
    computed_tokens: int = 0
    requests: int = 0
    seconds: float = 0.0

    @property
    def tokens(self) -> int:
        """What budgets and comparisons count."""
        return self.computed_tokens or self.prompt_tokens + self.generated_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(**{name: amount + getattr(other, name) for name, amount in self})


def refuse_unknown(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            [nearest] = difflib.get_close_matches(name, known, 1, 0)
            raise InputError(f"There is no setting {name!r}. Nearest: {nearest!r}.") from None


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, /, **values: object) -> Self:
        """Build from keywords, of which None means the default. A bad one is an `InputError`."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            refuse_unknown([name], cls.model_fields)
            wish = fault["msg"].removeprefix("Input ")
            raise InputError(f"The setting {name} {wish}, not {fault['input']!r}.") from None
