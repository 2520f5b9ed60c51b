"""The figures in a sentence, each with the words that say what it measures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fermi_mcts._documents.headers import SHARE, read_header, unit_quantity
from fermi_mcts._documents.passages import Passage
from fermi_mcts._language.mentions import Mention, find_quantities, is_range
from fermi_mcts._language.names import meaning, years_in
from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units import Quantity
from fermi_mcts._units.characters import plain
from fermi_mcts._units.numerals import FIRST_WORDS

_ASIDE = re.compile(r"\([^()]*\)")
_FIELD = re.compile(r"[^:;]{1,90}: ")
_CLAUSE_END = re.compile(r"[,;:—、]| (?:and|but|which|while|whereas|although|making|with) ")
_OPENING = re.compile(r"(?:About|Around|Over|Nearly|Some|Approximately|An estimated|More than)? ?")
_FRONTED = re.compile(r"(?:With|At|Having|Covering|Measuring|Weighing) ")
_SUBJECT = re.compile(r", (.*?)(?: (?:is|are|was|has) |$)")
_SHARE = re.compile(r"%|per ?cent|割|パーセント")
_OF_A_UNIT = re.compile(r"sq|square|cubic|metric|(?:m|b|tr)illion|thousand|hundred|percent")
_FOOTNOTE = re.compile(r"(?<=\d)(?<!\b10)[⁰¹²³⁴-⁹]+|\[\^?\d{1,3}\]")
# 35.000 is thousands to a German, and 812,0002 is what a PDF makes of a footnote.
UNCLEAR_NUMBER = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d\d0(?![\d,]|\.\d)|(?:,\d{3})*,\d{4})")
# A price, as in 24.5p/kWh. From 144p up, it is as likely a video's resolution.
_PENCE = re.compile(r"(?<![\w.,])(\d+\.\d+|\d\d?|1[0-3]\d) ?p(?=/| (?:per|each|an?)\b)")
_DEPENDENT = re.compile(r"(?:each|at|for|of|per|costing|which)\b")
_CHANGED = re.compile(
    r"(?i)\b(?:went|gone|goes|r[io]s(?:e|es|en)|raised|f[ae]ll(?:s|en)?|gr[eo]w[ns]?|up|down|cut"
    r"|(?:in|de)creased?|reduced|dropped|changed|moved) from \D{0,10}$"
)
_NUMERAL = re.compile(
    r"(?<![A-Za-z/])(?<!\d)\d[\d.,]*(?:[kKmM]\b|bn\b| ?(?:thousand|[mb]illion))?|"
    f"[%{MONEY_SIGNS}]"
)
_HEDGE = re.compile(
    r"(?i)\b(?:about|approx|approximately|around|roughly|nearly"
    r"|there (?:is|are)|(?:is|are|of)(?=\W*$))\b|[~.:]"
)


@dataclass(frozen=True)
class Statement:
    """What a sentence says of one figure."""

    passage: Passage
    """Its text is what a citation quotes."""
    name: str
    quantity: Quantity
    """As it stands in the sentence. Of a range, the low end."""
    highest: float
    is_share: bool
    before: str
    """What leads up to the figure: the start of the sentence, or a field's label."""
    after: str
    """The rest of its clause, without the unit."""
    background: str = ""
    """Asides, and the other cells of a row. They may tell what is meant, and never mislead."""
    is_field: bool = False
    years: frozenset[int] = frozenset()


def statements(sentence: Passage) -> Iterator[Statement]:
    """The figures of prose, of a row ("site: Leeds; staff: 35") or of labelled fields."""
    text = _PENCE.sub(r"\1 pence", plain(_FOOTNOTE.sub("", sentence.text)))
    if not (field := _FIELD.match(text)):
        yield from _in_clause(sentence, "", text)
        return
    parts = [part.rpartition(": ") for part in text.split("; ")]
    has_subfields = ": " in parts[0][0]
    cells = " ".join(f"{label} {value}" for label, _, value in parts if not _is_figure(value))
    for place, (label, _, value) in enumerate(parts):
        if place and (has_subfields or not label):
            label = f"{field[0]} {label}"
        if label.lower() in ("value", "amount", "figure", "値"):
            label = " ".join(value for _, _, value in parts if not _is_figure(value))
        for statement in _in_clause(sentence, label, value):
            statement = replace(statement, background=f"{statement.background} {cells}")
            yield _with_unit_of(label, statement)


def _in_clause(sentence: Passage, label: str, text: str) -> Iterator[Statement]:
    asides = " ".join(_ASIDE.findall(f"{label} {text}"))
    years, label = years_in(f"{label} {text}"), _ASIDE.sub(" ", label)
    # A figure in brackets only repeats another in other units, or dates it.
    text = _ASIDE.sub(lambda aside: " " * len(aside[0]), text)
    figures = list(_ranges(text))
    first_lead = first_clause = ""
    for place, (low, high) in enumerate(figures):
        start = figures[place - 1][1].end if place else 0
        end = figures[place + 1][0].start if figures[place + 1 :] else len(text)
        rest = _CLAUSE_END.split(text[high.end :], maxsplit=1)[0]
        if not label and _OPENING.fullmatch(text, 0, low.start) and len(figures) == 1:
            rest = text[high.end :]  # The figure is the subject, so all that follows is about it.
        *earlier, lead = _CLAUSE_END.split(text[start : low.start])
        things, tail = _things_in(text, high), rest[: end - high.end]
        if not place:
            lead = first_lead = " ".join([*earlier, lead])
            first_clause = f"{lead} {things} {tail}"
        elif not earlier or _DEPENDENT.match(lead.strip()):
            lead = f"{first_clause} {lead if earlier else ''}"  # "3 ovens, each for 9 hours"
        elif not meaning(lead) or len(meaning(f"{lead} {things} {tail}")) < 2:
            lead = f"{first_lead} {lead}"  # "vans do 28,000 km, 9 L/100km"
        if not low.quantity.fits(high.quantity.unit) or UNCLEAR_NUMBER.search(
            text[low.start : high.end + 1]
        ):
            continue
        # "Rose from 8 to 9" is no range: the second figure has replaced the first.
        value = high if _CHANGED.search(text, 0, low.start) else low
        written = _NUMERAL.sub(" ", text[high.start : high.end]).replace("/", " per ")
        # "With 13 million people, Paris is ..." names what it describes only afterwards.
        subject = _SUBJECT.search(text, high.end) if _FRONTED.match(text) else None
        yield Statement(
            sentence,
            " ".join(_HEDGE.sub(" ", f"{label} {lead} {written} {tail}").split()),
            value.quantity,
            high.quantity.to(value.quantity.unit).value,
            is_share=bool(_SHARE.search(text, low.start, high.end)),
            before=f"{label} {text[: low.start]} {subject[1] if subject else ''}",
            after=f"{things} {rest}",
            background=asides,
            is_field=bool(label),
            years=years_in(text[start:end]) or years,
        )


def _ranges(text: str) -> Iterator[tuple[Mention, Mention]]:
    """The ends of each range. A single figure is both."""
    mentions = [mention for mention in find_quantities(text) if not mention.is_year]
    while mentions:
        low = mentions.pop(0)
        yield low, mentions.pop(0) if mentions and is_range(text, low, mentions[0]) else low


def _things_in(text: str, mention: Mention) -> str:
    """The words of "2 kg of rice per person a day" that are neither its number nor its unit."""
    written = text[mention.start : mention.end].replace("/", " per ")
    return " ".join(
        word
        for word in re.findall(r"[A-Za-z][A-Za-z0-9]*", written)
        if not (_OF_A_UNIT.fullmatch(word) or word.lower() in FIRST_WORDS or is_unit_word(word))
        or word in ("a", "an")
    )


def _with_unit_of(label: str, statement: Statement) -> Statement:
    """The statement, with a bare number in its label's unit: "mass (kg)", "returns (%)"."""
    header = read_header(label)
    if (
        statement.quantity.unit
        or statement.is_share
        or (header.unit[:2], header.scale) in (("", 1), ("1/", 1))
    ):
        return statement
    is_share = header.unit == SHARE
    return replace(
        statement,
        quantity=Quantity(statement.quantity.value * header.scale, "" if is_share else header.unit),
        highest=statement.highest * header.scale,
        is_share=is_share,
    )


def is_unit_word(word: str) -> bool:
    return bool((one := unit_quantity(word)) and (one.unit or one.value != 1))


def _is_figure(text: str) -> bool:
    return bool(re.match(f"[-{MONEY_SIGNS}]?[0-9]", text))
