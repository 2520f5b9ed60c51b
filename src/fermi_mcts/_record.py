"""Frozen, checked records, and those that are stored with a format number."""

from __future__ import annotations

import json
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fermi_mcts._errors import FermiError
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
