"""A model's figures, respelt as a person would type them."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.lines import formula_in
from fermi_mcts._units import Literal
from fermi_mcts._units.things import plural

_NUMBER = r"(?<![\w.,^-])\d{5,}(?![\d.,]|e[-+\d])"
_SHARED_SCALE = r" (\w+illion)(?= to .* \1)"


@lru_cache(maxsize=1024)
def legible(text: str) -> str:
    """A model's "1850000 to 2700000 person" as "1.85 to 2.7 million people".

    Each change is made only if the value then reads the same.
    """

    def worded(found: re.Match[str]) -> str:
        number = Decimal(found[0])
        scales = ((12, "trillion"), (9, "billion"), (6, "million"))
        power, word = next((each for each in scales if number.adjusted() >= each[0]), (0, ""))
        short = number.scaleb(-power).normalize()
        is_round = word and len(short.as_tuple().digits) <= 4
        return f"{short:,f} {word}" if is_round else f"{number:,f}"

    def changed(text: str, pattern: str, new: str | Callable[[re.Match[str]], str]) -> str:
        with suppress(InputError):
            if formula_in(after := re.sub(pattern, new, text)) == value:
                return after
        return text

    try:
        value = formula_in(text)
    except InputError:
        return text
    if not isinstance(value, Literal):
        return text
    text = changed(text, r"^(\S+) to (\S+) to (\S+)(.*)", r"\1 to \3\4, likely \2")
    text = changed(changed(text, _NUMBER, worded), _SHARED_SCALE, "")
    for thing, power in value.things:
        if power == 1 and value.quantity.value != 1:
            text = changed(text, rf"(?<= ){re.escape(thing)}(?=[/,]|$)", plural(thing))
    return text
