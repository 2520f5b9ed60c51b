"""The grammar of a draft's next row: only names that are defined, and numbers that were given."""

import re
from collections.abc import Iterable, Sequence

from fermi_mcts._estimator.assembly import names_in
from fermi_mcts._estimator.numbers import FREE_NUMERALS, Number, multiples_in, numbers_of
from fermi_mcts._estimator.script import DONE, ROUTES, Draft, Task
from fermi_mcts._models import literal
from fermi_mcts._quantities import read_unit
from fermi_mcts._sheet import ANSWER, Sheet, compute

MOST_LINES = 14

# Terminals cannot recur, so brackets go two deep.
_TERMINALS = r"""
NAME: /[^\s\[\]=:?#()*+][^\n\[\]=:?#*]{1,88}[^\s\[\]=:?#*]/
UNIT: /[A-Za-z%°][A-Za-z0-9%°^\/* ]{0,40}/ | /1\/[a-z]{1,12}/
SIGN: " + " | " - " | " * " | " / " | " ^ "
OPEN: "(" | "ceil(" | "sqrt(" | "log("
INNER: ATOM | OPEN ATOM (SIGN ATOM){0,5} ")"
OUTER: INNER | OPEN INNER (SIGN INNER){1,6} ")"
STEP: OUTER (SIGN OUTER){0,9}
"""
_PERIODS = ("hour", "day", "week", "month", "year")
_CLAUSE = re.compile(r"\S(?:,? (?:and|but|plus|with|both|all) |[,;] |、)")
_DIRECTION = re.compile(
    r"[+−増減上下]|-\d|\b(?:more|less|fewer|extra|another|add|plus|minus|up|down|off|by|cut"
    r"|r[ia]i?se|f[ae]ll|drop|grow|increase|decrease|reduce|discount|higher|lower|bigger"
    r"|smaller|longer|shorter|cheaper|dearer|faster|slower)s?\b",
    re.IGNORECASE,
)
_SCALES = ((1e9, " billion"), (1e6, " million"), (1e3, " thousand"), (1, ""))


def next_row(task: Task, draft: Draft, numbers: Sequence[Number], wants: Sequence[str]) -> str:
    """In llguidance's Lark. `wants` are the units that the answer may have; none means any."""
    old = task.earlier.lines if task.earlier else ()
    names = [line.name for line in (*task.known, *old, *draft.lines)]
    amounts = _any_of(spelling for number in numbers for spelling in _spellings(number))
    numerals = [*map(str, FREE_NUMERALS), "pi"] if draft.route == "physics" else ["1"]
    atoms = [_any_of(f"[{name}]" for name in names), _any_of(numerals)]
    given = amounts and f'{amounts} (" to " {amounts})? ((" " | "/") UNIT)?'
    inputs = ['"?" (" " UNIT)?', given]
    want = f'"want: " {_any_of(wants) or "UNIT"}'

    if task.earlier and _has_changed_enough(task, draft):
        rows = [want * (draft.want is None), literal(DONE)]
    elif task.earlier:
        atoms = [atoms[0], '"1"', _any_of(_percentages(numbers))]
        if _is_idle(draft, {line.name for line in old}):  # It is used next, or joined by a given.
            steps = [line.name for line in old if names_in(line) or line is old[-1]]
            rows = [_building_on(steps, ["SIGN STEP"]), given and f'NAME " = " {given}']
        else:
            rows = [want * (draft.want is None), f'NAME " = " {_either(inputs)}']
            rows += _changes(task.earlier, draft, numbers, task.question)
    elif draft.want is None:
        rows = [want]
    elif draft.route is None:
        routes = [route for route in ROUTES if route != "given" or numbers or task.known]
        rows = [f'"route: " {_any_of(routes)}']
    elif len(draft.lines) < MOST_LINES - 1:
        rows = [f'NAME " = " {_either([*inputs, "STEP" * bool(names)])}']
    else:
        rows = [f'"{ANSWER} = " STEP']
    return f"start: ROW\nROW: {_either(rows)}\nATOM: {_either(atoms)}{_TERMINALS}"


def _has_changed_enough(task: Task, draft: Draft) -> bool:
    """A request changes at most a line for each of its clauses, or for each of its numbers."""
    old = {line.name for line in (task.earlier or Sheet()).lines}
    changes = sum(line.name in old for line in draft.lines) + len([*draft.dropped, *draft.replaced])
    clauses = 1 + len(_CLAUSE.findall(task.question))
    return changes >= max(clauses, len(numbers_of(task.question))) and not _is_idle(draft, old)


def _is_idle(draft: Draft, old: set[str]) -> bool:
    """Whether it has a new line that nothing uses yet."""
    used = {name for line in draft.lines for name in names_in(line)}
    return any(line.name not in old | used for line in draft.lines)


def _changes(earlier: Sheet, draft: Draft, numbers: Sequence[Number], request: str) -> list[str]:
    """Each line changes once. A new line must be used before the reply can end."""
    done = {*draft.dropped, *dict(draft.replaced), *(line.name for line in draft.lines)}
    left = [line for line in earlier.lines if line.name not in done]
    inputs = [line.name for line in left if not names_in(line)]
    steps = [line.name for line in left if names_in(line)]
    spans = _any_of(name for name in inputs if compute(earlier).rows[name].quantity.fits("s"))
    parts = _any_of(line.name for line in left if line is not earlier.lines[-1])
    plain = _any_of(text for each in numbers if not each.is_percent for text in _spellings(each))
    shares, factors = _any_of(_percentages(numbers)), _any_of(multiples_in(request))
    if not _DIRECTION.search(request):  # Then a number is a new value, and no change to the old.
        plain = shares = ""
    scalings = [
        factors and f'(" * " | " / ") {factors}',
        shares and f'" * (1" (" + " | " - ") {shares} ")"',
    ]
    shift = plain and f'(" + " | " - ") {plain} (" " UNIT)?'
    is_per_thing = (
        draft.want and read_unit(draft.want).things != read_unit(earlier.want or "").things
    )
    return [
        _building_on(inputs, [*scalings, shift]),
        _building_on(steps, [*scalings, "SIGN STEP" if is_per_thing else ""]),
        spans and f'{spans} " = 1 " {_any_of(_PERIODS)}',
        f'"replace: " {_any_of(inputs)} " -> " NAME' if inputs else "",
        parts and f'"drop: " {parts}',
        literal(DONE) if draft.rows() else "",
    ]


def _building_on(names: Sequence[str], changes: Sequence[str]) -> str:
    own, change = _any_of(f"{name} = [{name}]" for name in names), _either(changes)
    return own and change and f"{own} {change}"


def _percentages(numbers: Sequence[Number]) -> list[str]:
    return [text for number in numbers if number.is_percent for text in _spellings(number)]


def _spellings(number: Number) -> list[str]:
    if number.is_percent:
        return [f"{number.value:.12g}%"]
    scaled = [f"{number.value / size:.12g}{word}" for size, word in _SCALES if number.value >= size]
    as_price = [f"{number.value:.2f}"] if round(number.value, 2) == number.value else []
    return [*scaled, *as_price, f"{number.value:.12g}"]


def _any_of(texts: Iterable[str]) -> str:
    return _either(literal(text) for text in dict.fromkeys(texts) if text)


def _either(choices: Iterable[str]) -> str:
    joined = " | ".join(filter(None, choices))
    return joined and f"({joined})"
