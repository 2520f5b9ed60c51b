"""The base of every group of options that is both keywords and flags."""

import difflib
from collections.abc import Collection, Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fermi_mcts._errors import InputError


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
