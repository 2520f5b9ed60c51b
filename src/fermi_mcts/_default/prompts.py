"""The prompts that ask for a guess. All examples are our own."""

import re
from collections.abc import Sequence
from pathlib import Path

from fermi_mcts._facts import Near
from fermi_mcts._facts.entries import period_of
from fermi_mcts._language.name_words import LONG_PERIODS
from fermi_mcts._language.names import read_wording
from fermi_mcts._language.questions import Wanted
from fermi_mcts._models import Prompt
from fermi_mcts._units import Quantity, Unknown, currency_of, format_quantity, multiply_units

LONGEST_CONTEXT = 160
"""In characters. Of a longer question, a guess sees only the end."""


def _examples(name: str) -> tuple[tuple[str, str], ...]:
    """Each block of the file ends with its reply, after "is about"."""
    text = Path(__file__).with_name("examples").joinpath(f"{name}.txt").read_text("utf-8")
    blocks = (block.rpartition(" is about ") for block in text.strip().split("\n\n"))
    return tuple((f"{query} is about", reply) for query, _, reply in blocks)


_RECALLED = Prompt(
    "Typical real-world values, each needed for a question. Each is one best estimate: a number, "
    "with its unit.",
    _examples("recalled"),
)
_PLAIN = Prompt(
    "Typical real-world values. Each is one best estimate: a number, with its unit.",
    (
        ("The population of Portugal is about", "10 million"),
        ("The mass of a plum is about", "50 g"),
        ("The share of adults who wear glasses is about", "60%"),
        ("The milk given by a dairy cow per day is about", "25 L"),
        ("The volume of Lake Geneva is about", "89 km^3"),
        ("The number of people per pharmacy in France is about", "3,200"),
        ("The mass of a pollen grain is about", "1e-8 g"),
        ("The price of a cinema ticket is about", "$11"),
    ),
)
_ADAPTED = Prompt(
    "Typical real-world values. A known figure is copied only if it is the very same quantity. If "
    "it is of something larger, smaller or different, the estimate differs too. Each is one best "
    "estimate: a number, with its unit.",
    _examples("adapted"),
)
_GUESSES_IN_A_UNIT = Prompt(
    "Typical real-world values. Each is one best estimate, in the unit that is named.",
    (
        ("The mass of a plum, in g, is about", "50 g"),
        ("The yarn in a sweater, in m, is about", "1,200 m"),
        ("The yield of potatoes, in tonne/hectare, is about", "40 tonne/hectare"),
        ("The work of painting a bedroom, in hour, is about", "9 hour"),
        ("The volume of Lake Geneva, in m^3, is about", "89 billion m^3"),
        ("The water use of a shower, in L/minute, is about", "9 L/minute"),
    ),
)
_DIRECT = Prompt(
    "Give your best estimate for each question: one number, with its unit. A known figure is "
    "copied only if it is the very thing that is asked.",
    (
        ("Q: How many people live in Portugal?\nA:", "10 million"),
        ("Q: How much does a plum weigh?\nKnown: mass of a ripe plum, 55 g\nA:", "55 g"),
        (
            "Q: How many bricks are in a two-storey house?\n"
            "Known: bricks per square metre of wall, 60\nA:",
            "12,000",
        ),
        (
            "Q: How many litres of milk does a dairy cow give in a year?\n"
            "Known: milk from a goat per year, 900 L; milk from a cow per year, 8,200 L\nA:",
            "8,200 litres",
        ),
        ("Q: How many atoms are in a steel nail?\nA:", "3e22"),
        (
            "Q: What do Americans spend on pet food each year?\n"
            "Known: spending on food for one cat per year, $400\nA:",
            "$55 billion",
        ),
    ),
)
_ROUGHLY = Prompt(
    "Questions of size, each with its best estimate. A figure is given even where nobody has "
    "counted.",
    (
        ("Q: How many people live in Portugal?\nA:", "About 10 million."),
        ("Q: How much does a plum weigh?\nA:", "About 50 g."),
        ("Q: How many bricks are in a two-storey house?\nA:", "About 12,000."),
        ("Q: How much milk does a dairy cow give in a year?\nA:", "In 1 year, about 8,000 litres."),
        ("Q: How many atoms are in a steel nail?\nA:", "About 3e22."),
        ("Q: What do Americans spend on pet food each day?\nA:", "In 1 day, about $150 million."),
    ),
)
_QUESTION_WORDS = re.compile(
    r"(?i)^(?:estimate:?|what(?:['’]s| is| are| was)|how (?:many|much))\b(?: the\b)?"
    r"|\b(?:the )?(?:total )?number of\b|\b(?:are|is) there\b|\b(?:do|does|did|are|is)\b"
    r"|\b(?:in )?202\d\b,?"
)
_IN_ENGLISH = Prompt(
    "The name of each quantity, in plain English.",
    (
        ("Japanese: 歯科医一人あたりの人口\nEnglish:", "people per dentist"),
        ("Japanese: 大阪市の世帯数\nEnglish:", "number of households in Osaka"),
        ("Japanese: 京都に寺は何軒ありますか？\nEnglish:", "number of temples in Kyoto"),
        ("Japanese: 仙台市の人口\nEnglish:", "population of Sendai"),
        ("Japanese: りんご一個の重さ\nEnglish:", "mass of an apple"),
        ("Japanese: 一人が一年に飲む牛乳の量\nEnglish:", "milk drunk per person per year"),
        (
            "Japanese: 美容室の客単価\nEnglish:",
            "spend per customer at a hair salon",
        ),
        ("Japanese: 眼鏡をかける人の割合\nEnglish:", "share of people who wear glasses"),
    ),
)
_COUNTED = re.compile(r"(?!number)(?!\w+ (?:of|for) )(?:\w+ )?(?:\w+[^\Wsu]s|people)\b")


def subquestion(unknown: Unknown) -> str:
    return f"Estimate: {unknown.name}" + (f" ({_written(unknown.unit)})" if unknown.unit else "")


def direct_prompts(question: str, wanted: Wanted, known: Sequence[Near]) -> list[Prompt]:
    """In two wordings. A figure that the model knows survives a change of wording."""
    span = wanted.period and format_quantity(wanted.period)
    return [
        _DIRECT.asking(f"Q: {question}\n{_known(known)}A:"),
        _ROUGHLY.asking(f"Q: {question}\nA:", f"In {span}, about" if span else "About"),
    ]


def as_a_name(question: str) -> str:
    """Nearer to an entry's wording: "dentists in Peru"."""
    asking = _end_of(question).rstrip("?. ").rpartition(". ")[2]
    for _ in range(2):  # "In 2024, what was" begins twice.
        asking = " ".join(_QUESTION_WORDS.sub("", asking).split())
    return asking


def english_prompt(name: str) -> Prompt:
    return _IN_ENGLISH.asking(f"Japanese: {name}\nEnglish:")


def recall_prompt(unknown: Unknown, question: str) -> Prompt:
    return _RECALLED.asking(f"For: {_end_of(question)}\n{_asking_for(unknown)}")


def adapt_prompt(unknown: Unknown, known: Sequence[Near]) -> Prompt:
    """With nothing known, it is a second wording, which does not lean on the question."""
    return (_ADAPTED if known else _PLAIN).asking(_known(known) + _asking_for(unknown))


def _asking_for(unknown: Unknown) -> str:
    name, currency = unknown.name, stated_currency(unknown)
    period = period_of(unknown.unit or "")
    if period in LONG_PERIODS and not read_wording(name).basis:
        name += f" per {period}"
    if currency and not name.endswith(f" in {currency}"):
        name += f" in {currency}"
    return _is_about(name, unknown.unit, _names_its_things(unknown))


def _end_of(question: str) -> str:
    is_short = len(question) <= LONGEST_CONTEXT
    return question if is_short else question[-LONGEST_CONTEXT:].partition(" ")[2]


def _known(known: Sequence[Near]) -> str:
    """The nearest comes last, next to what is asked."""
    figures = [f"{each.name}, {_amount(each)}" for each in reversed(known)]
    return f"Known: {'; '.join(figures)}\n" if figures else ""


def _amount(near: Near) -> str:
    """Without the period that its name states, as a reply is written."""
    value, unit = near.quantity.value, near.quantity.unit
    if (period := period_of(unit)) and period == read_wording(near.name).basis:
        unit = multiply_units(unit, period)
    return format_quantity(Quantity(value, unit), figures=3)


def guess_in_its_unit(unknown: Unknown) -> Prompt:
    return _GUESSES_IN_A_UNIT.asking(
        f"The {unknown.name}, in {_written(unknown.unit or '')}, is about"
    )


def stated_currency(unknown: Unknown) -> str | None:
    """The model prices everything in dollars, unless its prompt names a currency."""
    currency = currency_of(unknown.unit or "")
    return None if currency == "USD" and not unknown.name.endswith(" in USD") else currency


def _names_its_things(unknown: Unknown) -> bool:
    """As "left-handed students in Ohio" does, if it counts students."""
    head = re.split(r" (?:of|in|per|for|on|at|to) ", unknown.name.lower())[0]
    things = [thing.lower() for thing, power in unknown.things if power > 0]
    return any(re.search(rf"\b{re.escape(each[:-1])}\w{{1,3}}s\b", head) for each in things)


def _is_about(name: str, unit: str | None, is_counted: bool = False) -> str:
    """A sentence calls a figure to mind better than a list does."""
    counted = (unit or "1/").startswith("1/") and (is_counted or _COUNTED.match(name))
    return f"The {'number of ' if counted else ''}{name} is about"


def _written(unit: str) -> str:
    return unit.replace("**", "^")
