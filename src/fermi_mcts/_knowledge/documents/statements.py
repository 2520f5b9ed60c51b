"""The figures in a sentence, each with the words that say what it measures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from fermi_mcts._language import Mention, find_quantities
from fermi_mcts._language.mentions import is_range
from fermi_mcts._quantities import Quantity
from fermi_mcts._quantities.characters import plain
from fermi_mcts._quantities.number_words import FIRST_WORDS

_ASIDE = re.compile(r"\([^()]*\)")
_FIELD = re.compile(r"[^:;]{1,90}: ")
_CLAUSE_END = re.compile(r"[,;:—、]| (?:and|but|which|while|whereas|although|making|with) ")
_OPENING = re.compile(r"(?:About|Around|Over|Nearly|Some|Approximately|An estimated|More than)? ?")
_FRONTED = re.compile(r"(?:With|At|Having|Covering|Measuring|Weighing) ")
_SUBJECT = re.compile(r", (.*?)(?: (?:is|are|was|has) |$)")
_SHARE = re.compile(r"%|per ?cent|割|パーセント")
_OF_A_UNIT = re.compile(r"sq|square|cubic|metric|(?:m|b|tr)illion|thousand|hundred|percent")
_LABEL_UNIT = re.compile(r"[(\[]([^()\[\]]+)[)\]]$|(?<= )([^ ]+)(?= per \w+$|$)")


@dataclass(frozen=True)
class Statement:
    sentence: str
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


def statements(sentence: str) -> Iterator[Statement]:
    """Of prose, of a row ("site: Leeds; staff: 35") or of "Area (Peru): land: 9 km²; ..."."""
    text = plain(sentence)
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


def _in_clause(sentence: str, label: str, text: str) -> Iterator[Statement]:
    asides = " ".join(_ASIDE.findall(f"{label} {text}"))
    # A figure in brackets only repeats another in other units, or dates it.
    text = _ASIDE.sub(lambda aside: " " * len(aside[0]), text)
    mentions = [mention for mention in find_quantities(text) if not mention.is_year]
    while mentions:
        low = high = mentions.pop(0)
        if mentions and is_range(text, low, mentions[0]):
            high = mentions.pop(0)
        if not low.quantity.fits(high.quantity.unit):
            continue
        rest = _CLAUSE_END.split(text[high.end :], maxsplit=1)[0]
        if not label and _OPENING.fullmatch(text, 0, low.start):
            rest = text[high.end :]  # The figure is the subject, so all that follows is about it.
        # "With 13 million people, Paris is ..." names what it describes only afterwards.
        subject = _SUBJECT.search(text, high.end) if _FRONTED.match(text) else None
        yield Statement(
            sentence,
            low.quantity,
            high.quantity.to(low.quantity.unit).value,
            is_share=bool(_SHARE.search(text, low.start, high.end)),
            before=f"{_ASIDE.sub(' ', label)} {text[: low.start]} {subject[1] if subject else ''}",
            after=f"{_things_in(text, high)} {rest}",
            background=asides,
            is_field=bool(label),
        )


def _things_in(text: str, mention: Mention) -> str:
    """The words of "2 kg of rice per person a day" that are neither its number nor its unit."""
    written = text[mention.start : mention.end].replace("/", " per ")
    return " ".join(
        word
        for word in re.findall(r"[A-Za-z][A-Za-z0-9]*", written)
        if not (_OF_A_UNIT.fullmatch(word) or word.lower() in FIRST_WORDS or _unit(word))
        or word in ("a", "an")
    )


def _with_unit_of(label: str, statement: Statement) -> Statement:
    """A bare number takes the unit of its column: "mass (kg)", "price USD", "returns (%)"."""
    named = _LABEL_UNIT.search(label)
    if statement.quantity.unit or statement.is_share or not named:
        return statement
    written = named[1] or named[2]
    if label[: named.start()].lower().endswith("per ") or not (one := _unit(written)):
        return statement
    return replace(
        statement,
        quantity=Quantity(statement.quantity.value * one.value, one.unit),
        highest=statement.highest * one.value,
        is_share=bool(_SHARE.search(written)),
        before=statement.before.replace(f" {written}", " "),
    )


@lru_cache(maxsize=4096)
def _unit(written: str) -> Quantity | None:
    """What 1 stands for before these words, if they are a unit or a scale and nothing more."""
    text = f"1 {written}"
    mentions = find_quantities(text)
    return mentions[0].quantity if mentions and mentions[0].end == len(text) else None


def _is_figure(text: str) -> bool:
    return bool(re.match(r"[-$€£¥]?[0-9]", text))
