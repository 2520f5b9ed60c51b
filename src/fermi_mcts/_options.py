"""The base of every group of options that is both keywords and flags."""

import difflib
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fermi_mcts._errors import InputError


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
            if fault["type"] == "extra_forbidden":
                nearest = difflib.get_close_matches(name, cls.model_fields, 1, 0)[0]
                raise InputError(f"There is no setting {name!r}. Nearest: {nearest!r}.") from None
            wish = fault["msg"].removeprefix("Input ")
            raise InputError(f"The setting {name} {wish}, not {fault['input']!r}.") from None
