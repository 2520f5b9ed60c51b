"""A typed state: a sheet, whose unknowns get their values one by one."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from fermi_mcts._default.formulas.written_line import Proposal
from fermi_mcts._default.guesses import statement
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import (
    Factor,
    Sheet,
    compute,
    line_of,
    recalled,
    sheet_of_formula,
    unknown_line,
)
from fermi_mcts._sheet.periods import period_line
from fermi_mcts._units import (
    Formula,
    Literal,
    Quantity,
    Unknown,
    format_formula,
    physical,
    read_unit,
    substitute,
    unknowns,
)

MOST_AFTER_SPLITS = 8
"""Unknowns in one sheet."""


@dataclass(frozen=True)
class Plan:
    proposal: Proposal | None = None
    """The first step. None at the root, and for a recalled figure."""
    sheet: Sheet = field(default_factory=Sheet)
    steps: tuple[str, ...] = ()

    @staticmethod
    def following(proposal: Proposal, formula: Formula) -> Plan:
        step = f"split: {format_formula(formula)}"
        lines = [
            unknown_line(each).model_copy(update={"supplied": each.name in proposal.supplied})
            for each in unknowns(formula)
        ]
        if proposal.period:
            line = period_line(proposal.period, [each.name for each in lines])
            formula = substitute(formula, {Literal(proposal.period): Unknown(line.name)})
            lines += [line] if Unknown(line.name) in unknowns(formula) else []
        return Plan(proposal, sheet_of_formula(formula, lines, None, source="model"), (step,))

    @staticmethod
    def guessing(whole: Factor) -> Plan:
        return Plan(None, recalled(whole), (statement(whole),))

    @property
    def pending(self) -> list[Unknown]:
        return [
            Unknown(line.name, physical(read_unit(line.text[1:]))) for line in self.sheet.unknowns
        ]

    def settling(self, factor: Factor) -> Plan:
        step = f"{'look up' if factor.citation else 'estimate'}: {statement(factor)}"
        supplied = self.sheet.line(factor.name).supplied
        line = line_of(factor.model_copy(update={"supplied": supplied}))
        return replace(self, sheet=self.sheet.with_lines(line), steps=(*self.steps, step))

    def has_room_for(self, parts: Formula) -> bool:
        """Whether a split keeps the sheet short, and gives no name a second meaning."""
        rows = compute(self.sheet).rows
        shared = [each for each in unknowns(parts) if each.name in rows]
        is_same = all(
            rows[each.name].quantity.fits(each.unit or "") and not rows[each.name].uses
            for each in shared
        )
        inputs = sum(not (row.uses or row.line.supplied) for row in rows.values())
        return is_same and inputs + len(unknowns(parts)) - len(shared) <= MOST_AFTER_SPLITS

    def splitting(self, unknown: Unknown, parts: Formula) -> Plan:
        names = {line.name for line in self.sheet.lines}
        new = [unknown_line(each) for each in unknowns(parts) if each.name not in names]
        step = self.sheet.line(unknown.name).model_copy(update={"text": format_formula(parts)})
        return replace(
            self,
            sheet=self.sheet.with_lines(*new, step),
            steps=(*self.steps, f"split: {step.name} = {step.text}"),
        )

    def result(self) -> Quantity | None:
        """In SI units. None unless the sheet has a positive answer."""
        try:
            answer = compute(self.sheet).answer.term
        except InputError:
            return None
        return Quantity(answer.si, answer.dimension.unit) if answer.si > 0 else None
