"""Rates of exchange from the European Central Bank, for the time that is asked."""

import re
import statistics
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Any

from fermi_mcts._language.names import meaning, years_in
from fermi_mcts._sheet import Citation
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Quantity

TRADING_DAYS = 240
"""A year's mean needs rates on at least this many days."""

DRIFT = 1.1
"""How far the latest rate may have moved since the package that holds it was released."""

_PAIR = re.compile(r"([A-Z]{3})/([A-Z]{3})")
_OF_A_RATE = meaning(
    "exchange conversion convert currency current latest market spot against foreign euro dollar "
    "us uk pound sterling yen japan franc swiss yuan renminbi china rupee indian won korean peso "
    "mexico real brazil rand krona krone swedish norwegian danish zloty polish lira turkish "
    "rouble ruble russia canada australia"
)
_UNDATED_PAST = re.compile(r"\b(?:ago|last (?:year|decade|century)|\d{2,4}0s)\b|年前|昨年|去年")
_PRESENT = re.compile(r"\b(?:today|now|current(?:ly)?)\b|現在")


def find_rate(name: str, unit: str | None, question: str = "") -> Figure | None:
    """The rate for a unit such as USD/EUR. Its time is in the name, or else in the question."""
    if not (pair := _PAIR.fullmatch(unit or "")):
        return None
    to, of = pair.groups()
    if to == of or not meaning(name) <= _OF_A_RATE | meaning(f"{to} {of}"):
        return None
    years = years_in(name)
    if not years and not _PRESENT.search(f"{name} {question}"):
        years = frozenset(year for year in years_in(question) if year < _last_day().year)
        if _UNDATED_PAST.search(question):
            return None
    if len(years) > 1:
        return None
    if years and min(years) != _last_day().year:
        rate, when = _mean_rate(of, to, min(years)), f"mean of {min(years)}"
    else:
        rate, when = latest_rate(of, to), _last_day().isoformat()
    if rate is None:
        return None
    value = float(f"{rate:.5g}")
    citation = Citation(document=f"European Central Bank, {when}", quote=f"1 {of} = {value:g} {to}")
    drift = 1 if years and min(years) != _last_day().year else DRIFT
    low, high = (float(f"{end:.5g}") for end in (value / drift, value * drift))
    return Figure(f"{to} per {of}", Quantity(value, pair[0]), "reference", citation, (low, high))


def latest_rate(of: str, to: str) -> float | None:
    """None for a currency that the bank does not quote, or no longer does."""
    return _rate(of, to, _last_day())


def _mean_rate(of: str, to: str, year: int) -> float | None:
    days = (date(year, 1, 1) + timedelta(day) for day in range(365))
    quoted = [rate for day in days if (rate := _rate(of, to, day))]
    return statistics.fmean(quoted) if len(quoted) >= TRADING_DAYS else None


def _rate(of: str, to: str, day: date) -> float | None:
    from currency_converter import RateNotFoundError

    with suppress(RateNotFoundError, ValueError):  # The second is for an unknown currency.
        return float(_rates().convert(1, of, to, day))
    return None


def _last_day() -> date:
    last: date = _rates().bounds["USD"].last_date
    return last


@cache
def _rates() -> Any:
    from currency_converter import CurrencyConverter

    return CurrencyConverter()
