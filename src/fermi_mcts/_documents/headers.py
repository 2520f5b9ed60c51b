"""The unit and the scale that a column's header, a row's label or a table's title states."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from fermi_mcts._errors import FermiError
from fermi_mcts._language.names import read_wording, years_in
from fermi_mcts._units import Literal, Quantity, currency_of, divide_units, parse_value
from fermi_mcts._units.numerals import ENGLISH_SCALES, YEAR, Numeral, any_of, with_scale
from fermi_mcts._units.vocabulary import CURRENCIES, CURRENCY_SIGN, scales

SHARE = "%"
"""Marks a column of fractions that were written as percentages."""
COUNT = re.compile(
    r"(?i)\b(?:count|number|no\.? of|quantity|qty|units|headcount|ftes?)\b|台数|数量"
)

_MONEY = rf"(?:{CURRENCY_SIGN}|EUR|USD|GBP)"
_WORDS = {
    word: size for word, size in ENGLISH_SCALES.items() if size >= 1e3 and word != "lac"
} | scales("header")
_BEFORE_MONEY = scales("before")
_SCALE = re.compile(
    rf"(?<!per )(?:\bin )?(?:(?<![A-Za-z])(?i:(?P<word>{any_of(_WORDS)})s?)(?![A-Za-z])\.?"
    rf"|\b(?P<letter>{any_of(_BEFORE_MONEY)})(?={_MONEY})|\b[kKT](?= {_MONEY})|(?<=\()k(?=\))"
    r"|(?<![\d,.])['’]?000['’]?s?\b|\b1,?000s|\bx ?1,?000\b)(?: of)?"
)
"""Where it has no word or letter, it is one of the ways to write thousands."""
_SUM = re.compile(rf"(?<![A-Za-z]){CURRENCY_SIGN}|\b(?:{any_of(CURRENCIES)})")
_MILLIONS = re.compile(
    r"(?i)(\b(?:population|people|visitors|users|customers|passengers"
    r"|units|revenue|sales|gdp) )\(m\)"
)
_CURRENCY = re.compile(rf"(?<!per )(?:{CURRENCY_SIGN}|\b(?:EUR|USD|GBP|CHF|JPY|CAD|AUD)\b)")
_CASED = {x.lower(): x for x in ("km", "kg", "m2", "m3", "per", "kW", "Wh", "kWh", "MWh", "GWh")}
"""Exports write their headers in one case, which loses a symbol's own."""
_MISCASED = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(_CASED)})\b")
_WATTS = re.compile(r"(?i)\b(power|load|draw|output|capacity) ([mg]?w)$")
"""Alone, a w may be a width, and mw may be milliwatts."""
_MINUTES = re.compile(r"(?i)(duration|time|wait) mins?$")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_NO_UNITS = frozenset(
    {"day", "week", "month", "year", "hour", "quarter", "night"}
    | {"a", "at", "no", "min", "max", "unit", "units", "point", "points", "bar", "bars"}
    | {"cup", "cups", "second", "rate", "count", "pack", "rev", "case", "are", "as", "pc", "pcs"}
)
_LABEL_WITH_UNIT = re.compile(
    r"(?i)[(\[][^)\]]{1,14}[)\]]$|\b(?:per|annual|monthly|weekly|daily)\b|, \S{1,4}$"
)
_AMOUNT = re.compile(
    rf"\b(?!{YEAR}\b|1,?000s)[1-9][\d.,]* ?(?:thousand|[mb]illion|[km]\b|[A-Z]{{3}}"
    rf"|{CURRENCY_SIGN})|(?:{CURRENCY_SIGN}|[A-Z]{{3}} ) ?(?!{YEAR}\b)[1-9]"
)
_NO_SCALE = re.compile(  # "Thousand Oaks", and "we serve thousands of customers".
    r"(?i)(?:^|> |\b(?:our|at|the) )(?:thousand|[mb]illion)s? "
    r"(?!(?:of|persons|people|units|head)\b)(?=(?P<name>[a-z]+))"
    r"|(?<=[a-z] )(?<!\bin )(?<!\bare )(?:thousand|[mb]illion)s of (?=(?P<things>[a-z]+))"
)
_RATE = re.compile(r"(?i)\b(?:per (?!year|month|week|day)|price|rate|age)\b")
_PEOPLE = re.compile(r"(?i)\b(?:staff|employees|customers|members)$")


@dataclass(frozen=True)
class Header:
    name: str
    """Without its brackets and scale."""
    unit: str = ""
    scale: float = 1.0
    """Takes a bare number to `unit`: 1,000 for "in thousands", 0.01 for "L/100km"."""
    multiple: float = 1.0
    """The part of `scale` that the header spells out, and which is not the unit's own."""

    def applied(self, number: float, own: Quantity | None) -> Quantity:
        """A cell's number, with what the cell itself says that 1 stands for."""
        if own is None:
            return Quantity(number * self.scale, self.unit)
        value = number * own.value * (self.multiple if own.value == 1 else 1)
        if not own.unit:
            return Quantity(value * self.scale / self.multiple, self.unit)
        per = self.unit.partition("/")[2]
        is_rate = per and "/" not in own.unit and own.unit != SHARE
        return Quantity(value, divide_units(own.unit, per) if is_rate else own.unit)


@lru_cache(maxsize=4096)
def read_header(written: str) -> Header:
    """Of a column or a row: "mass (kg)", "annual_km", "population ('000)", "Revenue, €m"."""
    text = unicodedata.normalize("NFKC", written.replace("_", " "))
    text = re.sub(r"\b(?:eur|usd|gbp|chf|jpy|cad|aud)\b", lambda code: code[0].upper(), text)
    text = re.sub(r"(?i)\b([kmg]) wh\b", r"\1Wh", text)  # Cut at its capital, as from "gasKWh".
    text = _MISCASED.sub(lambda word: _CASED[word[0].lower()], text)
    if text.islower():
        text = _WATTS.sub(lambda found: f"{found[1]} {found[2].upper()}", text)
    multiple, text = _without_scale(_MILLIONS.sub(r"\1(million)", text))
    text = _MINUTES.sub(r"\1 minutes", text)
    name, one = text, None
    for aside in _BRACKETS.finditer(text):
        read = unit_quantity(inside.removeprefix("in ")) if (inside := aside[1].strip()) else None
        if is_unit := read and read != Quantity(1.0):
            one = one or read
        if is_unit or not inside:
            name = name.replace(aside[0], " ")
    name = " ".join(re.sub(r"[()\[\]]", " ", name).split()).strip(" ,:")
    one = one or _unit_among(name.replace(",", " ").split()) or Quantity(1.0)
    unit = one.unit
    basis = read_wording(name).basis
    if basis and "/" not in unit and unit != SHARE:
        unit = divide_units(unit, basis)
    return Header(name, unit, one.value * multiple, multiple)


def _without_scale(text: str) -> tuple[float, str]:
    """The scale that a header states, and the rest of it. "€m" is read as a typed "€1m" is."""
    if found := _SCALE.search(text):
        size = _WORDS.get((found["word"] or "").lower()) or _BEFORE_MONEY.get(found["letter"], 1e3)
        return size, f"{text[: found.start()]} {text[found.end() :]}"
    for money in _SUM.finditer(text):
        code = "INR" if money[0] == "₹" else money[0]
        size, end, _ = with_scale(text, Numeral(1.0, money.end()), code)
        # "GBP Cr" is a ledger's credit, and "R$ mil" are thousands.
        is_sure = code == "INR" or text[money.end() : end].strip() in (*"kKmMbB", "MM")
        if size >= 1e3 and is_sure and not text[end : end + 1].isdigit():
            return size, f"{text[: money.end()]} {text[end:]}"
    return 1.0, text


def _unit_among(words: list[str]) -> Quantity | None:
    """The longest run of a header's words that is a unit, unless the amount is per that."""
    words = [word for word in words if word != "in"]
    for length in range(min(len(words), 5), 0, -1):
        for start in reversed(range(len(words) - length + 1)):
            first, is_last = words[start], start + length == len(words)
            is_letter = len(first) == 1 and first.isalpha() and length == 1
            if first.lower() in _NO_UNITS or (
                is_letter and (first not in "lLgtmhW" or not is_last)
            ):
                continue
            if (
                "per" in (first, *words[:start])
                or first[0].isdigit()
                or (start and words[start - 1][0].isdigit() and not years_in(words[start - 1]))
            ):
                continue
            if (one := unit_quantity(" ".join(words[start : start + length]))) and one.unit[
                :2
            ] not in (
                "",
                "1/",
            ):
                return one
    money = _CURRENCY.search(" ".join(words))  # As in "price per kg EUR".
    return unit_quantity(money[0]) if money else None


@lru_cache(maxsize=1024)
def is_unit(cell: str) -> bool:
    """Whether all of a cell in a column of units is understood."""
    rest = read_header(f"({cell})").name
    return not rest or bool(unit_quantity(rest))


def read_title(texts: Iterable[str]) -> Header:
    """The scale and the currency that a title or a footnote gives, as in "Costs (€000)"."""
    texts = (_NO_SCALE.sub(_if_before_unit, text) for text in texts if not _AMOUNT.search(text))
    headers = [read_header(text[:200]) for text in texts]
    multiple = next((each.multiple for each in headers if each.multiple != 1), 1.0)
    money = (each.unit for each in headers if each.unit != SHARE and currency_of(each.unit))
    return Header("", next(money, ""), multiple, multiple)


def _if_before_unit(scale: re.Match[str]) -> str:
    word = scale["name"] or scale["things"]
    ones = (unit_quantity(word), unit_quantity(word.lower()))
    return scale[0] if any(one and one.unit for one in ones) else " "


@lru_cache(maxsize=4096)
def stated_by(column: str, unit_cell: str, label: str, title: Header) -> Header:
    """What holds for a cell: by its column, its row's unit, its row's label, or else the title."""
    by_row = label if _LABEL_WITH_UNIT.search(label) else ""
    stated = [read_header(each) for each in (column, f"({unit_cell})", by_row)]
    chosen = next((each for each in stated if each.unit[:2] not in ("", "1/")), Header(""))
    unit, name = chosen.unit, f"{column} {label}".strip()
    multiple = next((each.multiple for each in stated if each.multiple != 1), 1.0)
    is_count = not unit and (COUNT.search(name) or _PEOPLE.search(name) or unit_cell)
    is_titled = not is_count and (not unit or title.unit.startswith(unit)) if title.unit else True
    if is_titled and unit != SHARE:
        unit = title.unit or unit
        if multiple == 1 and not _RATE.search(name):
            multiple = title.multiple
    per = next((each.unit.partition("/")[2] for each in stated if "/" in each.unit), "")
    if per and "/" not in unit and unit != SHARE:
        unit = divide_units(unit, per)
    return Header("", unit, chosen.scale / chosen.multiple * multiple, multiple)


@lru_cache(maxsize=4096)
def unit_quantity(after: str, before: str = "", gap: str = " ") -> Quantity | None:
    """What 1 stands for between these words, if they are a unit or a scale and nothing more."""
    if not before and after.lower() in ("%", "percent", "pct", "per cent"):
        return Quantity(0.01, SHARE)
    after = re.sub(r"^1(?= ?/)", "", after)  # The 1 of "1/day" is no digit of the number.
    for text in (f"{before}1{gap}{after}".strip(), f"{before}1{after}"):
        with suppress(FermiError):
            read = parse_value(text)
            if isinstance(read, Literal) and not read.spread and not after[:1].isdigit():
                return _in_plain_unit(read.quantity)
    return None


def _in_plain_unit(quantity: Quantity) -> Quantity:
    """L/100km as L/km and pence as pounds, so that columns cancel by their units' names."""
    if quantity.unit == "percent":
        return Quantity(quantity.value / 100, SHARE)
    amount, slash, per = quantity.unit.partition("/")
    plain = f"{currency_of(amount) or amount}{slash}{per.lstrip('0123456789')}"
    return quantity.to(plain) if plain != quantity.unit and quantity.fits(plain) else quantity
