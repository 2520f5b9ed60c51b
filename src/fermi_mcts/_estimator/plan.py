"""A typed state: a formula, and the values settled so far."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fermi_mcts._estimator.formulas import Proposal
from fermi_mcts._estimator.guesses import statement
from fermi_mcts._quantities import (
    Formula,
    FormulaError,
    Quantity,
    Unknown,
    evaluate,
    format_formula,
    substitute,
    unknowns,
)
from fermi_mcts._record import Factor

MOST_AFTER_SPLITS = 8
"""Unknowns in one formula."""


@dataclass(frozen=True)
class Plan:
    proposal: Proposal | None = None
    """The first step. None at the root, and in a direct guess."""
    formula: Formula | None = None
    """The proposal's formula, after any splits."""
    factors: tuple[Factor, ...] = ()
    steps: tuple[str, ...] = ()

    @staticmethod
    def following(proposal: Proposal, formula: Formula) -> Plan:
        return Plan(proposal, formula, (), (f"split: {format_formula(formula)}",))

    @staticmethod
    def guessing(whole: Factor) -> Plan:
        return Plan(None, Unknown(whole.name, whole.unit), (whole,), (statement(whole),))

    @property
    def pending(self) -> list[Unknown]:
        settled = {factor.name for factor in self.factors}
        named = unknowns(self.formula) if self.formula else []
        return [unknown for unknown in named if unknown.name not in settled]

    def settling(self, factor: Factor) -> Plan:
        step = f"{'look up' if factor.citation else 'estimate'}: {statement(factor)}"
        return replace(self, factors=(*self.factors, factor), steps=(*self.steps, step))

    def has_room_for(self, parts: Formula) -> bool:
        """Whether a split keeps the formula short, and gives no name a second meaning."""
        together = {*unknowns(parts), *(unknowns(self.formula) if self.formula else [])}
        return len({each.name for each in together}) == len(together) <= MOST_AFTER_SPLITS

    def splitting(self, unknown: Unknown, parts: Formula) -> Plan:
        assert self.formula is not None
        return replace(
            self,
            formula=substitute(self.formula, {unknown: parts}),
            steps=(*self.steps, f"split: {unknown.name} = {format_formula(parts)}"),
        )

    def result(self) -> Quantity | None:
        if self.formula is None:
            return None
        values = {factor.name: Quantity(factor.value, factor.unit) for factor in self.factors}
        try:
            result = evaluate(self.formula, values)
        except FormulaError:
            return None
        return result if result.value > 0 else None
