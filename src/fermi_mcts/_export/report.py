"""What every export says, gathered once."""

from dataclasses import dataclass

from fermi_mcts import _summary as summary
from fermi_mcts._record import Estimate
from fermi_mcts._text import one_line
from fermi_mcts._version import __version__
from fermi_mcts._worksheet import Influence, Uncertainty, uncertainty
from fermi_mcts._worksheet.sheet import Sheet, sheet_of


@dataclass(frozen=True)
class Report:
    estimate: Estimate
    sheet: Sheet | None
    uncertainty: Uncertainty | None

    def say(self, english: str, japanese: str) -> str:
        return summary.speaker(self.estimate)(english, japanese)

    @property
    def title(self) -> str:
        return one_line(self.estimate.question) or "Worksheet"

    @property
    def influences(self) -> dict[str, Influence]:
        return {each.name: each for each in self.uncertainty.influences} if self.uncertainty else {}

    @property
    def headings(self) -> tuple[str, ...]:
        """Those of `rows`."""
        return (
            "",
            self.say("Factor", "要素"),
            self.say("Value", "値"),
            self.say("90% range", "90%範囲"),
            self.say("Source", "根拠"),
            self.say("Uncertainty", "不確かさ"),
        )

    @property
    def rows(self) -> list[tuple[str, ...]]:
        influences = self.influences
        rows: list[tuple[str, ...]] = []
        for line in summary.arithmetic(self.estimate):
            ends = share = ""
            if (factor := line.factor) and factor.name in influences:
                ends = summary.span(self.estimate, factor.low, factor.high)
                share = summary.percentage(influences[factor.name].share)
            rows.append((line.sign, line.name, line.amount, ends, line.standing, share))
        return rows

    @property
    def advice(self) -> str | None:
        if not (self.uncertainty and (name := self.uncertainty.look_up_first)):
            return None
        return summary.advice(self.estimate, name, self.influences[name].share)

    @property
    def notes(self) -> list[str]:
        """Remarks, the factors' own range where it is not the headline's, and warnings."""
        estimate, notes = self.estimate, summary.remarks(self.estimate)
        if self.uncertainty and self.advice and estimate.interval.kind != "propagated":
            interval = self.uncertainty.interval
            ends = summary.span(estimate, interval.low, interval.high)
            notes.append(
                self.say(
                    f"The factors alone give a {interval.level:.0%} range of {ends}, "
                    "which does not allow for a wrong formula.",
                    f"要素の幅だけから求めた{interval.level:.0%}範囲は{ends}で、"
                    "式そのものの誤りは見込んでいません。",
                )
            )
        return notes + [one_line(warning) for warning in estimate.warnings]

    @property
    def provenance(self) -> str:
        run = self.estimate
        return one_line(
            f"fermi-mcts {__version__}, method {run.method}, model {run.model}, seed {run.seed}"
        )


def report_of(estimate: Estimate) -> Report:
    return Report(estimate, sheet_of(estimate), uncertainty(estimate))
