"""Giving a sheet's lines the figures of their queries. No model takes part."""

from dataclasses import replace
from functools import partial

from fermi_mcts._documents import query as words
from fermi_mcts._documents.aggregates import Catalog
from fermi_mcts._documents.filters import CannotTell, column_named, plain_label, some_names
from fermi_mcts._documents.query import Condition, Query, read_query
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Line, LineError, Sheet, folded
from fermi_mcts._sheet.indexes import layout_of, member_name
from fermi_mcts._sheet.lines import Index
from fermi_mcts._units import (
    Literal,
    Unit,
    cell_name,
    format_formula,
    read_unit,
    with_known_nouns,
    write_unit,
)

MOST_MEMBERS = 500


def filled(catalog: Catalog, line: Line, query: Query, unit: Unit, *, is_strict: bool) -> Line:
    """The line with the query's figure. Unless strict, a misfit unit yields to the table's."""
    outcome = catalog.run(query)
    if [*outcome.values] != [""]:
        picks = " or ".join(f"'then {each}'" for each in words.PICKS)
        raise InputError(f"The query gives a figure for each group. End it with {picks}.")
    if "percent" in dict(unit.powers) and _may_be_fractions(catalog, query):
        raise InputError(
            "The column has no unit, and no figure above 1, so it may hold fractions or "
            "percentages. Leave out the % for fractions, or add (%) to the column's header."
        )
    if not (measured := outcome.measured_in(unit)):
        if unit and is_strict:
            raise InputError(f"The query gives {outcome.unit}, and not {write_unit(unit)}.")
        measured = 1, read_unit(outcome.unit)
    factor, unit = measured
    text = format_formula(Literal.of(float(f"{outcome.values[''] * factor:.12g}"), unit))
    found = {"source": "document", "citation": outcome.citation, "confidence": None}
    return line.model_copy(update={"text": text, **found})


def _may_be_fractions(catalog: Catalog, query: Query) -> bool:
    if len(query.measure) != 1 or query.aggregate not in words.AGGREGATES:
        return False
    [operand] = query.measure
    column = column_named(catalog.named(operand.table or query.table)[1], operand.column)
    return column.unit == "" and isinstance(column.high, float) and column.high <= 1


def with_queries_run(sheet: Sheet, catalog: Catalog | None) -> Sheet:
    """Each `?` line that has a query gets its figure, or one for each member of an index."""
    lines: list[Line] = []
    for line in sheet.lines:
        if not (line.is_unknown and line.query):
            lines.append(line)
            continue
        try:
            if not catalog:
                raise InputError("Its query needs your files. Name them with --docs.")
            query = read_query(line.query)
            unit = with_known_nouns(line.open_unit, line.name, partial(read_unit, place="value"))
            if query.grouping and not query.grouping.pick:
                sheet, members = _by_member(sheet, catalog, line, query, unit)
                lines += members
            else:
                lines.append(filled(catalog, line, query, unit, is_strict=True))
        except InputError as error:
            raise LineError(line.name, str(error)) from error
    return sheet.model_copy(update={"lines": tuple(lines)})


def _by_member(
    sheet: Sheet, catalog: Catalog, line: Line, query: Query, unit: Unit
) -> tuple[Sheet, list[Line]]:
    """A line for each group, as a member of the index of that name, which is added if need be."""
    assert query.grouping
    column, period = query.grouping.column, query.grouping.period
    if period == "week":
        raise InputError("Weeks cannot be the members of an index. Group by day or by month.")
    # A member's own query takes Köln and Koln for one, so they must be one member.
    distinct = {plain_label(label): label for label in catalog.run(query).values}
    groups = {member_name(label): label for label in distinct.values()}
    if len(groups) > MOST_MEMBERS:
        raise InputError(f"The query has {len(groups):,} groups, and the limit is {MOST_MEMBERS}.")
    held = {*map(folded, groups)}
    fitting = (
        each
        for each in sheet.indexes
        if folded(each.name) == folded(period or column) or held & {*map(folded, each.members)}
    )
    index = next(fitting, None) or Index(name=(period or column).lower(), members=(*groups,))
    if index not in sheet.indexes:
        sheet = sheet.model_copy(update={"indexes": (*sheet.indexes, index)})
        layout_of(sheet.indexes)
    if others := [each for each in groups if folded(each) not in map(folded, index.members)]:
        raise InputError(
            f"The rows also have {some_names(others)}. Add them to 'each {index.name}:', "
            "or leave them out of the query."
        )
    labels = {folded(member): label for member, label in groups.items()}
    members: list[Line] = []
    for member in index.members:
        name = cell_name(line.name, [member])
        if folded(name) in (folded(each.name) for each in sheet.lines):
            continue
        if folded(member) not in labels:
            raise CannotTell(f"No row is of {member!r}. Add a line such as '{name} = 0'.")
        own = Condition(
            column, words.DATE_TESTS[0] if period else words.IS, (labels[folded(member)],)
        )
        narrowed = replace(query, conditions=(*query.conditions, own), grouping=None)
        cell = line.model_copy(update={"name": name, "heading": "" if members else line.heading})
        members.append(filled(catalog, cell, narrowed, unit, is_strict=True))
    return sheet, members
