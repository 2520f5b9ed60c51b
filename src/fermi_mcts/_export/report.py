"""What every export says, gathered once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from fermi_mcts._api import (
    Estimate,
    Uncertainty,
    checked,
    estimate_of,
    summary,
    uncertainty,
    working,
)
from fermi_mcts._api.remarks import FAR_OFF, remarks
from fermi_mcts._api.result import handed_on
from fermi_mcts._api.tables import ShownTable, tables
from fermi_mcts._export.numeric import NumericEntry, NumericSheet
from fermi_mcts._sheet import (
    FILL_IN,
    Breakdown,
    Factor,
    Influence,
    Line,
    Sheet,
    compute,
    in_case,
    recalled,
)
from fermi_mcts._sheet.breakdowns import main_breakdown
from fermi_mcts._text import one_line
from fermi_mcts._units import Unit, read_unit, unit_label
from fermi_mcts._version import __version__


class ReportTable(NamedTuple):
    headings: dict[str, str]
    rows: list[dict[str, str]]
    """By the keys of `headings`. A subtotal has the sign `=`."""


@dataclass(frozen=True)
class Report:
    estimate: Estimate
    uncertainty: Uncertainty | None

    def say(self, english: str, japanese: str) -> str:
        return summary.speaker(self.estimate)(english, japanese)

    @cached_property
    def sheet(self) -> Sheet:
        """The estimate's sheet, or one of a single line beside prose or an outdated sheet."""
        run = self.estimate
        if run.sheet and not run.is_outdated:
            return run.sheet
        sheet = recalled(Factor.exact(run.value, run.unit), run.question)
        stored = Line(name=self.say("stored figure", "保存された値"), text=sheet.lines[0].text)
        return sheet.model_copy(update={"lines": (stored,)}) if run.is_outdated else sheet

    @cached_property
    def numeric(self) -> NumericSheet:
        return NumericSheet(self.sheet, self.estimate.unit, summary.speaker(self.estimate))

    @property
    def goal_name(self) -> str:
        return compute(self.sheet).goal_name

    @property
    def unit(self) -> str:
        return self.labelled(self.estimate.unit)

    def labelled(self, unit: str) -> str:
        """A unit of the answer, with what the answer counts."""
        powers = read_unit(unit, "physical").powers
        return unit_label(Unit(powers, compute(self.sheet).answer.unit.things))

    def inputs(self, entries: Iterable[NumericEntry]) -> list[NumericEntry]:
        """In the order in which the sheet has them."""
        order = {line.name: place for place, line in enumerate(self.sheet.lines)}
        return sorted(
            (e for e in entries if e.is_input), key=lambda e: order.get(e.line.name, len(order))
        )

    def origin(self, of: Line | NumericEntry) -> str:
        """Where an input comes from, with its quotation and its note."""
        line = of if isinstance(of, Line) else of.line
        if (computed := compute(self.sheet)).solution and of.name == computed.answer_name:
            return self.say("solved for", "逆算")
        if of.name != line.name:
            return self.say(f"written in the formula of {line.name}", f"{line.name}の式の中の値")
        said = summary.standing(line, self.estimate)
        if cited := line.citation:
            where = "" if line.source == "reference" else f" ({cited.document})"
            said += f': "{cited.quote}"{where}'
        return "; ".join(filter(None, [said, line.note]))

    @property
    def answer_in_words(self) -> str:
        return summary.answer_in_words(self.estimate)

    @cached_property
    def main_line(self) -> Breakdown | None:
        return main_breakdown(compute(self.sheet))

    @cached_property
    def tables(self) -> list[ShownTable]:
        return tables(self.estimate)

    @cached_property
    def case_estimates(self) -> dict[str, Estimate]:
        run, sheet = self.estimate, self.sheet
        return {e.name: estimate_of(in_case(sheet, e), run.seed, run.unit) for e in sheet.cases}

    @property
    def doubts(self) -> list[str]:
        """What must be read before the figure."""
        far_off = [one_line(each) for each in self.estimate.warnings if each.startswith(FAR_OFF)]
        return [*filter(None, [summary.admission(self.estimate)]), *far_off]

    @property
    def afterword(self) -> list[str]:
        """What a file of formulas cannot work out for itself."""
        estimate = self.estimate
        return [
            *self.doubts,
            self.answer_in_words,
            *summary.cases(estimate),
            *working.prose_steps(estimate),
            *filter(None, [self.advice]),
            *self.notes,
            self.provenance,
        ]

    @property
    def title(self) -> str:
        return one_line(self.estimate.question) or "Worksheet"

    @cached_property
    def influences(self) -> dict[str, Influence]:
        return {each.name: each for each in self.uncertainty.influences} if self.uncertainty else {}

    @cached_property
    def table(self) -> ReportTable:
        """The arithmetic, less any column that has nothing in it."""
        shares = {name: summary.percentage(each.share) for name, each in self.influences.items()}
        headings = {
            "sign": "",
            "name": self.say("Line", "要素"),
            "value": self.say("Value", "値"),
            "range": self.say("90% range", "90%範囲"),
            "source": self.say("Source", "根拠"),
            "share": self.say("Uncertainty", "不確かさ"),
        }
        rows = []
        for e in self._arithmetic():
            name, amount = (e.name, e.amount) if e.amount or e.sign != "=" else ("", e.name)
            name = name or self.say("Answer", "答え")
            share = shares.pop(e.line.name, "") if e.line else ""
            note = one_line(e.line.note) if e.line and e.line.note != FILL_IN else ""
            cells = (
                e.sign,
                name,
                amount,
                e.ends,
                "; ".join(filter(None, [e.standing, note])),
                share,
            )
            rows.append(dict(zip(headings, cells, strict=True)))
        return ReportTable({k: v for k, v in headings.items() if any(row[k] for row in rows)}, rows)

    def _arithmetic(self) -> Iterator[working.ShownLine]:
        """The working. Under a line that varies stand its members that have a range or a note."""
        rows, listed = compute(self.sheet).rows, set()
        for shown in working.arithmetic(self.estimate):
            yield shown
            for row in (rows[name] for name in shown.parts if name not in listed):
                listed.add(row.line.name)
                if not row.uses and (row.term.varies or row.line.note):
                    member = working.input_line(self.estimate, row)
                    yield replace(member, name=f"  {member.name}")

    @property
    def cases(self) -> list[str]:
        """Each one's answer, and what it assumes."""
        assumed = (
            "; ".join(f"{name} = {value}" for name, value in case.values)
            for case in self.sheet.cases
        )
        return [
            one_line(self.say(f"{answer}, with {changes}", f"{answer}（{changes}）"))
            for answer, changes in zip(summary.cases(self.estimate), assumed, strict=True)
        ]

    @cached_property
    def advice(self) -> str:
        return summary.advice(self.estimate)

    @property
    def notes(self) -> list[str]:
        second = working.second_working(self.estimate)
        return [*remarks(self.estimate), *self.warnings, *filter(None, [second])]

    @property
    def warnings(self) -> list[str]:
        """Those that are not among the `doubts`."""
        return [one_line(each) for each in self.estimate.warnings if not each.startswith(FAR_OFF)]

    @property
    def provenance(self) -> str:
        run = self.estimate
        search = "" if run.model == "none" else f", method {run.method}, model {run.model}"
        return one_line(f"fermi-mcts {__version__}{search}, seed {run.seed}")


def report_of(estimate: Estimate) -> Report:
    estimate = handed_on(checked(estimate))
    return Report(estimate, uncertainty(estimate))
