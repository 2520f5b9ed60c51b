"""What every export says, gathered once."""

from dataclasses import dataclass

from fermi_mcts import _summary as summary
from fermi_mcts._sheet import (
    Estimate,
    Factor,
    Influence,
    Sheet,
    Uncertainty,
    checked,
    recalled,
    uncertainty,
)
from fermi_mcts._text import one_line
from fermi_mcts._version import __version__


@dataclass(frozen=True)
class Report:
    estimate: Estimate
    uncertainty: Uncertainty | None

    def say(self, english: str, japanese: str) -> str:
        return summary.speaker(self.estimate)(english, japanese)

    @property
    def sheet(self) -> Sheet:
        """A figure that rests on prose is exported as a sheet of one line."""
        run = self.estimate
        ends = {"value": run.value, "low": run.value, "high": run.value}
        return run.sheet or recalled(
            Factor(name="", unit=run.unit, source="model", **ends), run.question
        )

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
            self.say("Line", "要素"),
            self.say("Value", "値"),
            self.say("90% range", "90%範囲"),
            self.say("Source", "根拠"),
            self.say("Uncertainty", "不確かさ"),
        )

    @property
    def rows(self) -> list[tuple[str, ...]]:
        shares = {name: summary.percentage(each.share) for name, each in self.influences.items()}
        return [
            (
                e.sign,
                e.name,
                e.amount,
                e.ends,
                e.standing,
                shares.get(e.line.name, "") if e.line else "",
            )
            for e in summary.arithmetic(self.estimate)
        ]

    @property
    def advice(self) -> str | None:
        if not (self.uncertainty and (name := self.uncertainty.look_up_first)):
            return None
        is_lone = self.estimate.basis == "guess"
        return None if is_lone else summary.advice(self.estimate, name, self.influences[name].share)

    @property
    def notes(self) -> list[str]:
        return summary.remarks(self.estimate) + [one_line(each) for each in self.estimate.warnings]

    @property
    def provenance(self) -> str:
        run = self.estimate
        return one_line(
            f"fermi-mcts {__version__}, method {run.method}, model {run.model}, seed {run.seed}"
        )


def report_of(estimate: Estimate) -> Report:
    estimate = checked(estimate)
    return Report(estimate, uncertainty(estimate))
