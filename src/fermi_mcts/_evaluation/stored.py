"""Opening stored records, each of which states its format."""

import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from fermi_mcts._errors import FermiError

FORMAT = 1
"""Of a run folder's three files."""

Stored = TypeVar("Stored", bound=BaseModel)


def parse_json(kind: type[Stored], content: bytes, place: str) -> Stored:
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError):
        raise FermiError(f"{place} is damaged: it is not JSON.") from None
    return parse_fields(kind, fields, place)


def parse_fields(kind: type[Stored], fields: object, place: str) -> Stored:
    if not isinstance(fields, dict) or not str(fields.get("format")).isdecimal():
        raise FermiError(f"{place} is not part of a run: it states no format.")
    if int(fields["format"]) > FORMAT:
        raise FermiError(f"{place} has the newer format {fields['format']}. Upgrade fermi-mcts.")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "its record"
        raise FermiError(f"{place} is damaged at {where}: {fault['msg']}.") from error
