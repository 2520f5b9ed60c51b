"""Where each cell of a pasted block goes in a line's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Index, Line, folded, member_name
from fermi_mcts._sheet.indexes import layout_of
from fermi_mcts._text import so_many
from fermi_mcts._units.cells import Place
from fermi_mcts._web.cells import is_value, is_year, line_of_cells, signed, totals_of

Block = list[list[str]]

MOST_COMPARED = 100


@dataclass(frozen=True)
class Placed:
    values: list[tuple[Place, str]]
    title: str
    """What its header calls the figures, if anything."""
    said: list[str]


def placed(block: Block, indexes: Sequence[Index], start: Place) -> Placed | None:
    """Each cell's place, by the members that head its rows or columns, or else from `start`.

    `start` is empty outside a table, where a block that names no members is None.
    """
    if not any(map(any, block)):
        return None
    own = [each for each in indexes if each.name in start]
    block = _upright(_turned(_turned(block)), indexes, own)
    down = _index_of([row[0] for row in block], indexes, len(block[0]) > 1)
    if not (down or own):
        return None
    title, said = "", list[str]()
    is_labelled = down or (block[0][1:] and block[-1][0] and not is_value(block[-1][0]))
    labels = [row[0] for row in block] if is_labelled else []
    body = [row[bool(labels) :] for row in block]
    may_be_headed = body[1:] and not (down and _member(labels[0], down) is not None)
    across = _index_of(body[0], [e for e in indexes if e != down], bool(may_be_headed))
    header = body[0] if across else []
    if across or (may_be_headed and not any(is_value(each) for each in body[0] if each)):
        title = "" if across else body[0][0]
        said += [] if across else [f"“{', '.join(filter(None, block[0]))}” was read as a header."]
        labels, body = labels[1:], body[1:]
    said += [f"Each {each.name} was matched by name." for each in (down, across) if each]
    if (down := down or next((each for each in own if each != across), None)) is None:
        raise InputError(f"The line varies by {own[0].name!r} alone, so it takes one figure each.")
    if body[0][1:] and not (across := across or next((e for e in own if e != down), None)):
        body = [[_figure(label, row)] for label, row in zip_longest(labels, body)]
    rows = _positions(down, labels, body, start, said)
    columns = _positions(across, header, _turned(body), start, said) if across else [0]
    values: list[tuple[Place, str]] = []
    for n, row in zip(rows, body, strict=True):
        for m, text in zip(columns, row, strict=True):
            if n is not None and m is not None:
                place = {**start, down.name: n} | ({across.name: m} if across else {})
                values.append(
                    ({e.name: place[e.name] for e in indexes if e.name in place}, signed(text))
                )
    return Placed(values, title, said)


def _upright(block: Block, indexes: Sequence[Index], own: Sequence[Index]) -> Block:
    """Turned, if the members of a lone index run across it."""
    if len(own) > 1 or _index_of([row[0] for row in block], indexes, len(block[0]) > 1):
        return block
    is_row = not block[1:] and all(is_value(each) for each in block[0] if each)
    return _turned(block) if is_row or _index_of(block[0], indexes, len(block) > 1) else block


def _turned(block: Block) -> Block:
    return [list(column) for column in zip_longest(*block, fillvalue="")]


def _member(label: str, index: Index) -> int | None:
    wanted = folded(member_name(label))
    positions = (n for n, each in enumerate(index.members) if folded(each) == wanted)
    return next(positions, None) if label else None


def _index_of(labels: Sequence[str], indexes: Sequence[Index], has_cells: bool) -> Index | None:
    """The index that most of the labels are members of, leaving aside a header and a total.

    Labels need cells beside them. Numbers other than years are labels only if they count upward.
    """

    def named(index: Index) -> int:
        found = [(label, _member(label, index)) for label in labels[:MOST_COMPARED] if label]
        years = sorted(int(label) for label, _ in found if is_year(label))
        if is_year(index.members[0]) and years[1:] and years == [*range(years[0], years[-1] + 1)]:
            return len(years)  # Even if they are no members, they are not figures.
        numbers = [
            n for label, n in found if n is not None and is_value(label) and not is_year(label)
        ]
        members = sum(n is not None for _, n in found)
        others = sum(n is None and is_value(label) for label, n in found)
        others += sum(n is None and not is_value(label) for label, n in found[1:-1])
        return members if members > others and numbers == sorted(set(numbers)) else 0

    best = max(indexes, key=named, default=None)
    return best if has_cells and best and named(best) else None


def _figure(label: str | None, cells: list[str]) -> str:
    """A row's one figure, with any unit beside it."""
    filled = list(filter(None, cells))
    return (
        line_of_cells([label, *filled] if label and not is_value(label) else filled).text
        if filled
        else ""
    )


def _positions(
    index: Index, labels: Sequence[str], rows: Block, start: Place, said: list[str]
) -> list[int | None]:
    """Each row's position among the members. A total has none, and is noted in `said`."""
    first, found = start.get(index.name, 0), list[int | None]()
    if labels:
        found += [_member(label, index) for label in labels]
    else:
        found += [n if n < len(index.members) else None for n in range(first, first + len(rows))]
    for n in (n for n, position in enumerate(found) if position is None and any(rows[n])):
        if _is_total(rows, n):
            total = labels[n] if labels and labels[n] else ", ".join(rows[n])
            said.append(f"“{total}” was read as a total, and left out.")
        elif labels:
            layout_of((index,)).place(f"line[{member_name(labels[n])}]")  # It names the nearest.
            raise InputError(f"{labels[n]!r} is no member of {index.name!r}.")
        else:
            room = so_many(len(index.members) - first, "member")
            raise InputError(
                f"That is {len(rows)} figures, for {room} of {index.name!r} from here."
            )
    taken = [position for position in found if position is not None]
    if len(set(taken)) < len(taken):
        twice = next(each for each in taken if taken.count(each) > 1)
        raise InputError(f"It has {index.members[twice]!r} twice.")
    return found


def _is_total(rows: Block, place: int) -> bool:
    columns = [column for column in _turned(rows) if column[place]]
    return all(
        place in totals_of([Line(name="", text=signed(e)) for e in column]) for column in columns
    )
