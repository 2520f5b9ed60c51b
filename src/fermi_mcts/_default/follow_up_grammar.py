"""The grammar of a follow-up's next row: any change to the sheet's lines by the request's numbers.

It reads no wording. What the request means is for the model to say.
"""

from collections.abc import Iterator, Sequence

from fermi_mcts._default.changes import DONE, IMPLIED, REFUSALS, Change
from fermi_mcts._default.grammar import UNKNOWN, any_of, either, grammar, spellings, want_row
from fermi_mcts._default.new_indexes import TOTALS
from fermi_mcts._default.numbers import Number
from fermi_mcts._models.grammar import literal
from fermi_mcts._sheet import compute
from fermi_mcts._sheet.indexes import EVERY
from fermi_mcts._units import write_unit

_MEMBER = r"/[^\s,\[\]=:?#>][^\n,\[\]=:?#>]{0,40}/"
_WORD = r'([A-Za-z_°]{1,20}|"[^"\n]{1,20}")(\^[23])?( CO2e?)?'
_MEASURE = rf"/((thousand|million|billion|US|imperial) )?{_WORD}((\/(100 ?)?|\*){_WORD}){{0,4}}/"
"""A unit with no room for words or sums, in which a model would write "2 x 210" or "4 more"."""
_AROUND = r"/[^\n\[\]=:?#*]{0,60}/"


def next_change(
    change: Change, is_first: bool, numbers: Sequence[Number], wants: Sequence[str] = ()
) -> str:
    """`wants` are the answer's possible units; none means any."""
    numerals = [*spellings(numbers), *_points(numbers), *IMPLIED]
    rows = [any_of(REFUSALS), want_row(wants), _index(numbers)] if is_first else []
    rows += [literal(DONE)] * (not (is_first or change.idle))
    rows += () if change.goal else _edits(change, numbers)
    names = [name for name, row in compute(change.sheet).rows.items() if EVERY not in name]
    units = [write_unit(row.unit) for row in compute(change.sheet).rows.values()]
    return (
        f"{grammar(rows, names, numerals)}\n"
        f"NUMERAL: {any_of(numerals)}\n"
        f"MEASURE: {either([_MEASURE, any_of(units)])}\n"
        'AMOUNT: NUMERAL (" to " NUMERAL | "/" NUMERAL)? ((" " | "/") MEASURE)?\n'
    )


def _edits(change: Change, numbers: Sequence[Number]) -> Iterator[str]:
    computed = compute(change.sheet)
    answer = computed.answer_name
    left = [
        row
        for name, row in computed.rows.items()
        if not (name in change.settled or EVERY in name or row.is_index)
    ]
    inputs = any_of(row.line.name for row in left if not row.uses)
    parts = [row.line.name for row in left if row.line.name != answer]
    # The answer may change again, since each new line joins it.
    lines = [*parts, answer]

    yield f'"add: " NAME " = " ({UNKNOWN} | AMOUNT)'
    yield f'"adjust: " {any_of(lines)} " = " STEP'
    yield f'"adjust: " {any_of(f"{e} = [{e}]" for e in lines)} (" + " | " - ") AMOUNT'
    yield f'"grow: " {any_of(lines)} " by " {_growth(change, numbers)}'
    if parts:
        yield f'"drop: " {any_of(name for name in parts if "[" not in name)}'
        yield f'"set: " {any_of(parts)} {_of_a_member(change)} " = " AMOUNT'
    if inputs and change.each and not change.each.base_year:
        unknowns = f'" -> " {_AROUND} {literal(f"[{change.each.index.name}]")} {_AROUND}'
        figures = f'" = " AMOUNT (", " AMOUNT){{{len(change.each.index.members) - 1}}}'
        yield f'"vary: " {inputs} ({unknowns} | {figures})'
    elif inputs:
        yield f'"replace: " {inputs} " -> " NAME'
        yield f'"solve: " {inputs} " for " AMOUNT' * (not change.each)


def _of_a_member(change: Change) -> str:
    members = any_of(f"[{each}]" for index in change.sheet.indexes for each in index.members)
    return members and f"{members}?"


def _growth(change: Change, numbers: Sequence[Number]) -> str:
    """A rate and its span. Over an index of years, those are the span."""
    shares = spellings(each for each in numbers if each.is_percent or each.value < 1)
    rates = any_of([*shares, "100%"])
    rate = either([f'"-"? {rates} "/" /[a-z]{{3,9}}/', any_of(f"[{e}]" for e in change.idle)])
    if change.each and change.each.base_year:
        return rate
    years = _years(numbers)
    spans = ['" for " AMOUNT', years and f'(" from " {years})? " until " {years}']
    return f"{rate} {either(spans)}"


def _index(numbers: Sequence[Number]) -> str:
    years = _years(numbers)
    members = [
        f'{_MEMBER} (", " {_MEMBER})+',
        '"next " NUMERAL',
        years and f'{years} " to " {years}',
    ]
    return f'"each: " {_MEMBER} " = " {either(members)} " -> " {any_of(TOTALS)}'


def _points(numbers: Sequence[Number]) -> list[str]:
    """A share's sign may go unsaid: "up 2 points", "margin 41"."""
    return [f"{each.value:.12g}%" for each in numbers if each.value < 100]


def _years(numbers: Sequence[Number]) -> str:
    return any_of(f"{each.value:.0f}" for each in numbers if each.is_year)
