"""The grammar of a follow-up's next row.

A row starts with its kind, which a small model can tell, and goes on only in ways that could stand.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from fermi_mcts._default.assembly import assembled
from fermi_mcts._default.drafts import ADD, ADJUST, DONE, SET, Draft, Task
from fermi_mcts._default.grammar import (
    UNKNOWN,
    any_of,
    either,
    given,
    grammar,
    spellings,
    want_row,
)
from fermi_mcts._default.numbers import Number, numbers_of, scalings_in
from fermi_mcts._errors import InputError
from fermi_mcts._language.names import meaning, proper_names
from fermi_mcts._models.grammar import literal
from fermi_mcts._sheet import Line, Row, Sheet, compute, unit_warnings
from fermi_mcts._units import Dimension, Unit, dimension_of, read_unit, write_unit
from fermi_mcts._units.characters import plain
from fermi_mcts._units.dimensions import TIME

NEAR = 5
"""A bare number may be meant for a line that the request does not name, if within this factor."""

_PERIODS = ("hour", "day", "week", "month", "year")
_CLAUSE = re.compile(r"\S(?:,? (?:and|but|plus|with|both|all) |[,;] |、)")
_WORD = re.compile(r" (\w+)")
_PER = re.compile(r" ?(?:per |an? |each |/)(\w+)")
_DIRECTION = re.compile(
    r"[+−増減上下]|-\d|\b(?:more|less|fewer|extra|another|add|include|plus|minus|up|down|off|by"
    r"|cut|r[ia]i?se|f[ae]ll|drop|grow|increase|decrease|reduce|discount|higher|lower|bigger"
    r"|smaller|longer|shorter|cheaper|dearer|faster|slower)s?\b",
    re.IGNORECASE,
)


def next_change(
    task: Task, earlier: Sheet, draft: Draft, numbers: Sequence[Number], wants: Sequence[str]
) -> str:
    request = task.question
    figures = _per_thing(numbers, request, earlier) or given(numbers)
    new_figure = figures and f'"{ADD}: " NAME " = " {figures}'
    if _is_idle(draft, earlier):  # It is used next, or joined by another figure.
        rows = [_building_on([earlier.lines[-1].name], _joins(task, earlier, draft)), new_figure]
    else:
        moves_first = not draft.rows() and _of_a_place(compute(earlier).inputs, request)
        want = want_row(wants) * (draft.want is None and not moves_first)
        rows = [want, literal(DONE) * bool(draft.rows())]
        if not _has_changed_enough(request, earlier, draft):
            rows += [new_figure, *_edits(request, earlier, draft, numbers)]
            if draft.rows() or not numbers:  # A request with a figure starts with that.
                rows += _unknowns(request, earlier, draft)
    names = [line.name for line in (*task.known, *earlier.lines, *draft.lines)]
    return grammar(rows, names, ["1", *spellings(each for each in numbers if each.is_percent)])


def _is_idle(draft: Draft, earlier: Sheet) -> bool:
    """Whether it has a new line that nothing uses yet."""
    known = {line.name for line in earlier.lines}
    known |= {name for line in draft.lines for name in line.uses}
    return any(line.name not in known for line in draft.lines)


def _has_changed_enough(request: str, earlier: Sheet, draft: Draft) -> bool:
    """A request changes at most a line for each of its clauses, or for each of its numbers."""
    old = {line.name for line in earlier.lines}
    changes = sum(line.name in old for line in draft.lines) + len([*draft.dropped, *draft.replaced])
    return changes >= max(1 + len(_CLAUSE.findall(request)), len(numbers_of(request)))


def _joins(task: Task, earlier: Sheet, draft: Draft) -> list[str]:
    """The simple ways to take the new line in whose units cancel. If there is none, any way."""
    answer, new = earlier.lines[-1].name, f"[{draft.lines[-1].name}]"
    others = [line.name for line in (*earlier.lines[:-1], *draft.lines[:-1])]
    terms = [new, *(f"[{name}] * {new}" for name in others)]
    ways = [f" {sign} {term}" for term in terms for sign in "+-"]
    ways += [f" * {new}", f" / {new}", f" * (1 + {new})", f" * (1 - {new})"]

    def cancels(way: str) -> bool:
        joined = replace(draft, lines=(*draft.lines, Line(name=answer, text=f"[{answer}]{way}")))
        with suppress(InputError):
            computed = compute(assembled(task, joined))
            is_whole = not (computed.errors or _is_idle(joined, earlier))
            return is_whole and len(unit_warnings(computed)) <= len(unit_warnings(compute(earlier)))
        return False

    return [any_of(filter(cancels, ways)) or "SIGN STEP"]


def _per_thing(numbers: Sequence[Number], request: str, earlier: Sheet) -> str:
    """A lone figure such as "40p a copy" is per copy, if the sheet counts copies."""
    things = {thing for row in compute(earlier).rows.values() for thing, _ in row.unit.things}
    if len({each.start for each in numbers}) != 1:
        return ""
    per = _PER.match(plain(request), numbers[0].start + len(numbers[0].text))
    if not per or (thing := _thing(per[1])) not in things:
        return ""
    return f'{any_of(spellings(numbers))} " " /[A-Za-z]{{1,12}}/ {literal(f"/{thing}")} ("/" UNIT)?'


def _unknowns(request: str, earlier: Sheet, draft: Draft) -> Iterator[str]:
    """A new one, or one in an input's place. Another place replaces the sheet's own."""
    inputs = [row for row in _unchanged(earlier, draft) if not row.uses]
    placed = _of_a_place(inputs, request)
    names = any_of(row.line.name for row in placed or inputs)
    yield names and f'"replace: " {names} " -> " NAME'
    if not placed or _DIRECTION.search(request):
        yield f'"{ADD}: " NAME " = " {UNKNOWN}'


def _of_a_place(inputs: Sequence[Row], request: str) -> list[Row]:
    """The lines about one place, if the request names another."""
    named = set(proper_names(request))
    return [row for row in inputs if (own := proper_names(row.line.name)) and named - set(own)]


def _unchanged(earlier: Sheet, draft: Draft) -> list[Row]:
    """Each line changes once."""
    done = {*draft.dropped, *dict(draft.replaced), *(line.name for line in draft.lines)}
    return [row for name, row in compute(earlier).rows.items() if name not in done]


def _edits(request: str, earlier: Sheet, draft: Draft, numbers: Sequence[Number]) -> Iterator[str]:
    """Setting, adjusting or dropping a line that is there."""
    left = _unchanged(earlier, draft)
    inputs = [row for row in left if not row.uses]
    for row in inputs:
        meant = [each for each in numbers if row in _meant_by(each, inputs, request, draft)]
        periods = [each for each in _PERIODS if each in request and row.quantity.fits("s")]
        if value := either([given(meant), any_of(f"1 {each}" for each in periods)]):
            yield f"{literal(f'{SET}: {row.line.name} = ')} {value}"

    scalings, shift = _adjustments(request, numbers, any(map(_is_share, inputs)))
    things = read_unit(earlier.want or "").things
    is_per_thing = bool(draft.want) and read_unit(draft.want or "").things != things
    yield _building_on([row.line.name for row in inputs], [scalings, shift])
    steps = [row.line.name for row in left if row.uses]
    yield _building_on(steps, [scalings, "SIGN STEP" * is_per_thing])

    parts = [row for row in left if row.line != earlier.lines[-1] and _is_named(row, request)]
    yield any_of(f"drop: {row.line.name}" for row in parts)


def _adjustments(request: str, numbers: Sequence[Number], has_shares: bool) -> tuple[str, str]:
    """Ways to scale a line, and to shift one. With no direction, a number is a new value."""
    is_directed = bool(_DIRECTION.search(request))
    shares = spellings(
        each for each in numbers if each.is_percent and (is_directed or not has_shares)
    )
    scalings = scalings_in(request) + [f" * (1 {sign} {each})" for each in shares for sign in "+-"]
    shifts = any_of(spellings(each for each in numbers if is_directed and not each.is_percent))
    return any_of(scalings), shifts and f'(" + " | " - ") {shifts} (" " UNIT)?'


def _meant_by(number: Number, inputs: Sequence[Row], request: str, draft: Draft) -> list[Row]:
    """The lines that the number could be a new value of."""
    if number.is_percent:
        return list(filter(_is_share, inputs))
    if number.quantity and (dimension := dimension_of(number.quantity.unit)).powers:
        likely = [row for row in inputs if dimension in _part_dimensions(row.unit)]
    else:
        word = _WORD.match(plain(request), number.start + len(number.text))
        likely = [row for row in inputs if word and (_thing(word[1]), 1) in row.unit.things]
        likely = likely or [
            row for row in inputs if _is_named(row, request) or _is_near(row, number)
        ]
    return likely or ([] if draft.rows() else list(inputs))


def _part_dimensions(unit: Unit) -> list[Dimension]:
    """People say "12 cents" or "a week" of a line in USD/kg/week."""
    sizes = range(1, len(unit.powers) + 1)
    return [Unit(part).dimension for size in sizes for part in combinations(unit.powers, size)]


def _thing(word: str) -> str | None:
    with suppress(InputError):
        return next((thing for thing, _ in read_unit(word).things), None)
    return None


def _is_share(row: Row) -> bool:
    return not row.unit.dimension.powers and (row.term.si <= 1 or "percent" in row.quantity.unit)


def _is_named(row: Row, request: str) -> bool:
    return bool(meaning(row.line.name) & meaning(request))


def _is_near(row: Row, number: Number) -> bool:
    return row.value > 0 < number.value and abs(math.log(number.value / row.value, NEAR)) <= 1


def _building_on(names: Sequence[str], changes: Sequence[str]) -> str:
    own, change = any_of(f"{ADJUST}: {name} = [{name}]" for name in names), either(changes)
    return own and change and f"{own} {change}"


_AROUND = re.compile(
    r"^(?:(?:and|now|what about|how about|in) )*|(?: instead| please)?[?.]*$", re.I
)
_PER_TIME = TIME**-1


def restated_want(earlier: Sheet, request: str) -> str | None:
    """The new unit. The part that is not named, the amount or its period, stays as it was."""
    try:
        named = read_unit(_AROUND.sub("", request))
    except InputError:
        return None
    if not named.powers or named.things:
        return None
    old = compute(earlier).answer.unit
    (amount, period), (old_amount, old_period) = _parted(named), _parted(old)
    if (amount or old_amount).dimension != old_amount.dimension:
        return write_unit(named) if named.dimension == old.dimension else None
    return write_unit((amount or old_amount) * (period or old_period) * Unit((), old.things))


def _parted(unit: Unit) -> tuple[Unit, Unit]:
    period = Unit(tuple(each for each in unit.powers if Unit((each,)).dimension == _PER_TIME))
    return Unit(unit.powers) / period, period
