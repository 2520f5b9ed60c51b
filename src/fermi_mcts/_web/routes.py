"""The ways to one answer, and which of a person's figures and follow-ups each of them takes up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from fermi_mcts._api import Estimate, alternatives
from fermi_mcts._errors import InputError, NoAnswerError
from fermi_mcts._sheet import Case, Factor, Line, Sheet, compute, folded, recalled, renamed
from fermi_mcts._sheet.allowance import allowance_of, is_allowance, with_allowance
from fermi_mcts._web.draft import MOST_ROUTES, FollowUp, PageDraft
from fermi_mcts._web.reading import ParsedDraft, read, with_sheet

FIRST_ROUTES = 5


@dataclass(frozen=True)
class Omission:
    """Something of the person's that a route does without."""

    what: str
    figure: Line | None = None
    follow_up: str = ""


def sheet_of(run: Estimate) -> Sheet:
    """A run's sheet, or one of a single line for a figure that rests on prose."""
    sheet = run.sheet or recalled(Factor.exact(run.value, run.unit))
    return sheet.model_copy(update={"question": run.question})


def with_run(draft: PageDraft, run: Estimate) -> PageDraft:
    """The draft beginning anew from this run, whose other sheets are its other routes."""
    own = sheet_of(run)
    ranked = sorted(alternatives(run), key=lambda n: -run.paths[n].votes * run.paths[n].reward)
    others = [run.second_opinion, *(run.paths[n].sheet for n in ranked if n != run.chosen)]
    allowance = allowance_of(run.worked_out)
    routes = _distinct(
        [own, *(with_allowance(_named_like(e, [own]), allowance) for e in others if e)]
    )
    fresh = PageDraft(title=draft.title, question=run.question, rows=draft.rows)
    return with_sheet(fresh, own).model_copy(update={"run": run, "routes": routes[:FIRST_ROUTES]})


def routes_of(reading: ParsedDraft) -> list[Sheet]:
    """Each with the person's figures, wherever it has their lines."""
    draft, mine = reading.draft, reading.sheet
    return [
        mine if place == draft.route else with_own_figures(route, mine)
        for place, route in enumerate(draft.routes)
    ] or [mine]


def on_route(draft: PageDraft, index: int) -> PageDraft:
    routes = tuple(routes_of(read(draft)))
    if not 0 <= index < len(routes):
        raise InputError("This estimate has no such route.")
    return with_sheet(draft, routes[index]).model_copy(update={"routes": routes, "route": index})


def on_new_route(draft: PageDraft, run: Estimate) -> PageDraft:
    """On the first of the run's routes that the draft does not have yet."""
    known = routes_of(read(draft))
    unedited = [*([sheet_of(draft.run)] if draft.run else []), *draft.routes]
    taken = {_names(each) for each in (*known, *unedited)}
    found = (_named_like(each, unedited) for each in with_run(PageDraft(), run).routes)
    if not (new := next((each for each in found if _names(each) not in taken), None)):
        raise NoAnswerError("The model found no other way to work this out.")
    routes = (*known, reduce(with_own_figures, known, new))
    return on_route(draft.model_copy(update={"routes": routes}), len(known))


def with_follow_up(draft: PageDraft, text: str, before: Sheet, after: Sheet) -> PageDraft:
    """The draft after a follow-up. A figure that it states counts as typed by the person."""
    old = {line.name: line for line in before.lines}
    changed = [e for e in after.lines if e.name not in old or e.text != old[e.name].text]
    stated = [e for e in changed if not (e.uses or e.supplied) and e.source in ("question", "user")]
    names = tuple(line.name for line in stated)
    sets_only = changed == stated and old.keys() == {line.name for line in after.lines}
    others = [each for each in draft.follow_ups if each.text != text]
    made_on = [place for each in draft.follow_ups if each.text == text for place in each.routes]
    made = FollowUp(text=text, routes=(*made_on, draft.route), figures=names if sets_only else None)
    draft = with_sheet(draft, after)
    rows = tuple(
        row.model_copy(update={"source": "user"}) if row.name in names else row
        for row in draft.rows
    )
    kept = {"rows": rows, "follow_ups": (*others, made), "routes": draft.routes or (before,)}
    return draft.model_copy(update=kept)


def omissions(draft: PageDraft, routes: Sequence[Sheet], place: int) -> Iterator[Omission]:
    route, others = routes[place], [*routes[:place], *routes[place + 1 :]]
    for each in draft.follow_ups:
        if not each.holds(route, place):
            yield Omission(f"your follow-up “{each.text}”", follow_up=each.text)
    indexes = {each.name for other in others for each in other.indexes}
    for name in sorted(indexes - {each.name for each in route.indexes}):
        yield Omission(f"your index “{name}”")
    here = {folded(line.name): line.text for line in route.lines}
    own = {folded(e.name): e for other in others for e in other.lines if _is_for_any_route(e)}
    for name, line in own.items():
        if line.uses and here.get(name) != line.text:
            yield Omission(f"your formula for “{line.name}”")
        elif line.text and here.get(name) != line.text:
            yield Omission(f"your {line.text} for “{line.name}”", figure=line)
    values = {(case.name, folded(name)) for case in route.cases for name, _ in case.values}
    names = {case.name for case in route.cases}
    yield from {
        Omission(f"your {text} for “{name}” in case {case.name}"): None
        for other in others
        for case in other.cases
        for name, text in case.values
        if case.name in names and (case.name, folded(name)) not in values
    }


def _is_for_any_route(line: Line) -> bool:
    """The person's own lines are, but one formula that was checked says nothing of another."""
    return line.source == "user" and not is_allowance(line)


def _names(sheet: Sheet) -> frozenset[str]:
    return frozenset(folded(line.name) for line in sheet.lines if not is_allowance(line))


def _distinct(sheets: list[Sheet]) -> tuple[Sheet, ...]:
    """The first of those that name the same lines."""
    firsts: dict[frozenset[str], Sheet] = {}
    for sheet in sheets:
        firsts.setdefault(_names(sheet), sheet)
    return tuple(firsts.values())[:MOST_ROUTES]


def _named_like(route: Sheet, known: Sequence[Sheet]) -> Sheet:
    """The route, with each figure from the question or a file named as in the known routes."""
    names = {figure: name for sheet in known[::-1] for figure, name in _quoted(sheet).items()}
    new = {
        name: names[figure]
        for figure, name in _quoted(route).items()
        if figure in names and folded(names[figure]) not in _names(route)
    }
    lines = (
        line.model_copy(
            update={"name": new.get(line.name, line.name), "text": renamed(line.text, new)}
        )
        for line in route.lines
    )
    return route.model_copy(update={"lines": tuple(lines)})


def _quoted(sheet: Sheet) -> dict[object, str]:
    """The names of such figures, but for those that two lines share."""
    figures: list[tuple[object, str]] = [
        ((row.value, row.unit, row.line.citation), name)
        for name, row in compute(sheet).rows.items()
        if row.line.source in ("question", "document") and not row.uses
    ]
    counts = Counter(figure for figure, _ in figures)
    return {figure: name for figure, name in figures if counts[figure] == 1}


def with_own_figures(route: Sheet, mine: Sheet) -> Sheet:
    """Another route to the same answer, with the person's figures and cases wherever they fit."""
    theirs = {folded(name): row for name, row in compute(route).rows.items()}
    shared = {
        name: other.line.name
        for name, row in compute(mine).rows.items()
        if (other := theirs.get(folded(name))) and not (row.uses or other.uses)
        if other.term.dimension == row.term.dimension
    }
    own = [
        line.model_copy(update={"name": shared[line.name]})
        for line in mine.lines
        if line.name in shared and _is_for_any_route(line)
    ]
    earlier = {case.name: case.values for case in route.cases}
    cases = tuple(
        Case(
            name=case.name,
            values=(
                *(each for each in earlier.get(case.name, ()) if each[0] not in shared.values()),
                *((shared[name], text) for name, text in case.values if name in shared),
            ),
        )
        for case in mine.cases
    )
    asked = {"question": mine.question, "want": mine.want, "above": mine.above, "cases": cases}
    return route.with_lines(*own).model_copy(update=asked)
