"""The place that a name is about, and what scales a figure from one place to another."""

import re
from dataclasses import dataclass
from functools import lru_cache

from fermi_mcts._facts.almanac import almanac
from fermi_mcts._facts.names import wording_of
from fermi_mcts._facts.references import figure_of, subject_named

_DEMONYMS = """
    American United States, US United States, UK United Kingdom, British United Kingdom,
    Briton United Kingdom, EU European Union, European Europe, African Africa, Canadian Canada,
    Mexican Mexico, Brazilian Brazil, Argentine Argentina, Colombian Colombia, Chilean Chile,
    Irish Ireland, Scottish Scotland, French France, German Germany, Dutch Netherlands,
    Belgian Belgium, Swiss Switzerland, Austrian Austria, Italian Italy, Spanish Spain,
    Spaniard Spain, Portuguese Portugal, Greek Greece, Polish Poland, Czech Czechia, Danish Denmark,
    Dane Denmark, Swedish Sweden, Swede Sweden, Norwegian Norway, Finnish Finland, Finn Finland,
    Icelandic Iceland, Russian Russia, Ukrainian Ukraine, Turkish Turkey, Israeli Israel,
    Egyptian Egypt, Nigerian Nigeria, Kenyan Kenya, Ethiopian Ethiopia, Indian India,
    Pakistani Pakistan, Bangladeshi Bangladesh, Chinese China, Japanese Japan, Korean South Korea,
    Thai Thailand, Vietnamese Vietnam, Indonesian Indonesia, Filipino Philippines,
    Australian Australia
"""
_PEOPLES = dict(pair.strip().split(" ", 1) for pair in _DEMONYMS.split(","))
PER_PERSON = re.compile(r" per (?:person|capita|resident|inhabitant)\b")
PEOPLE_PER = re.compile(r"^(?:number of )?(?:people|residents|inhabitants) per (?!\d)")
_IN_A_PLACE = re.compile(
    r" (in|across|of) (?:the )?(world|[A-ZÀ-Þ][\w.-]*(?: [A-ZÀ-Þ][\w.-]*)*)(?![\w'’])"
)
_WORLDWIDE = re.compile(r" (?:worldwide|globally)\b|\b[Gg]lobal ")
_OF_A_PEOPLE = re.compile(rf"\b({'|'.join(_PEOPLES)})(s?)\b(?! [A-Z]|-)")
_AFTER_A_PERSON = re.compile(r"$| (?:per|in|each|an?|who|\w+[^\Ws]s (?:per|in|each|on|an?))\b")
_AFTER_A_PROPER_NAME = re.compile(r"\s[A-Z]\w+$")


@dataclass(frozen=True)
class Place:
    name: str
    population: float
    income: float | None
    """GDP per person, which only a country has."""

    def __str__(self) -> str:
        has_article = self.name.startswith(("United", "European", "Netherlands", "Philippines"))
        return "the " * has_article + self.name


@lru_cache(maxsize=4096)
def split_place(name: str) -> tuple[str, Place | None]:
    """The name without its place, and the place: "cars sold per year" and Peru."""
    for found in _IN_A_PLACE.finditer(name):
        before, place = name[: found.start()], place_named(found[2].rstrip("."))
        # The Gulf of Mexico and the height of Victoria Falls are about no people.
        is_a_country = place and place.income and not _AFTER_A_PROPER_NAME.search(before)
        if place and (found[1] != "of" or is_a_country):
            return before + name[found.end() :], place
    if found_all := _WORLDWIDE.search(name):
        return name.replace(found_all[0], "", 1), place_named("world")
    people = _OF_A_PEOPLE.search(name)
    if people and not _AFTER_A_PROPER_NAME.search(name[: people.start()].rstrip()):
        before, after = name[: people.start()], name[people.end() :]
        is_one = before.endswith(("a ", "an ", "per ")) and _AFTER_A_PERSON.match(after)
        noun = "people" if people[2] else "person" if is_one else ""
        rest = f"{re.sub(r'an $', 'a ', before)} {noun} {after}"
        return " ".join(rest.split()), place_named(_PEOPLES[people[1]])
    return name, None


def topic_of(name: str) -> str:
    """What is counted or measured, the same in any place, in all or for each person."""
    rest = PER_PERSON.sub("", PEOPLE_PER.sub("", split_place(name)[0]))
    return rest.removeprefix("number of ")


@lru_cache(maxsize=4096)
def place_named(name: str) -> Place | None:
    """None for a name whose population is not known."""
    subject = subject_named(name)
    income = figure_of("GDP per person in {}", subject)
    listed = [] if income else almanac().named(wording_of(f"population of {name}").words)
    populations = [figure_of("population of {}", subject) or 0, *(e.value for e in listed[:1])]
    shown = subject if subject and income else name
    return Place(shown, max(populations), income) if any(populations) else None
