"""The dimension that a question's wording settles when it names no unit."""

import re

MONEY = "money"

_NOUNS = {
    "": "number|count|population|fraction|proportion|ratio|share|probability|chances?|odds"
    "|likelihood|portion",
    "kg": "mass|weight|biomass",
    "m": "distance|height|width|depth|thickness|diameter|radius|circumference|perimeter|altitude"
    "|wavelength|wingspan",
    "m**2": "area",
    "m**3": "volume",
    "s": "duration|lifespan|lifetime|half-life|age|time",
    "m/s": "speed|velocity",
    "m/s**2": "acceleration",
    "kg/m**3": "density",
    "J": "energy",
    "W": "power|wattage|luminosity",
    "N": "force|thrust",
    "Pa": "pressure",
    "K": "temperature",
    MONEY: "cost|price|revenue|budget|salary|income|gdp|profit|worth|spending|market size|money",
}
_ADJECTIVES = {
    "": "many|likely",
    "kg": "heavy|massive",
    "m": "far|tall|high|deep|wide|thick",
    "s": "old|much (?:more |less )?time|long (?:ago|until|before|to|since)"
    r"|long (?:\w+ ){1,12}?(?:take|takes|last|live|survive|wait|spend|run)",
    "m/s": r"fast (?:\w+ ){1,12}?(?:travel|move|go|run|fly|swim|fall|drive|orbit)\w*"
    "|fast (?:is|are)",
    "J": r"much (?:\w+ )?(?:energy|electricity)",
    "W": r"much (?:\w+al )?power|powerful",
    "N": "much force",
    "Pa": "much pressure",
    "K": "hot|cold",
    "m**2": "much (?:land|(?:surface )?area)",
    "m**3": "much volume",
    "bit": "much (?:data|information|memory)",
    MONEY: "expensive|much (?:money|revenue|profit|cash|income|tax)",
}
_VERBS = {
    "kg": r"much (?:mass|weight)|much (?:\S+ ){1,25}?weighs?",
    MONEY: r"much (?:(?:does|do|did|would|will|is|are|was|should|could|to|it) (?:\S+ ){0,25}?)"
    r"(?:costs?|worth|earn|pay|spend|spent)",
}
_JAPANESE = {
    "kg": "重さ|重量|質量",
    "m": "距離|高さ|深さ",
    "m**2": "面積|広さ",
    "m**3": "体積|容積",
    MONEY: "いくら|金額|市場規模|売上",
    "": "何[人個台本枚杯回件軒校頭匹羽冊名店粒倍割世]|いくつ|人口|数[はを]|割合|確率",
}

OPENING = (
    r"(?:what(?:'s| is| was| are| would be| will be)?|estimate|calculate|compute|find|determine)?"
    r" ?(?:(?:the|an?|their|its|total|average|typical|approximate|combined|annual|yearly|daily"
    r"|monthly|weekly|global|maximum|minimum|mean|surface|kinetic|potential|thermal|land|net|top"
    r"|US|world|gravitational|estimated|[\w.]+'s) )*"
)
# The noun must end its phrase: "the mass of", but not "the mass extinction" or "the energy bill".
_CLOSING = (
    r"(?= (?:of|in|from|between|to|at|on|for|that|will|can|do|would|does|is|it|per|\w+ed)\b"
    r"|[?.,]|$| [\[(])"
)

_RULES = [
    *((rf"how (?:{words})\b", unit) for unit, words in (*_ADJECTIVES.items(), *_VERBS.items())),
    (r"what (?:would|does|will|did) (?:\S+ ){1,25}?cost\b", MONEY),
    (rf"{OPENING}volume of (?:\w+ )?(?:sales|traffic|data|trade)", None),
    *((rf"{OPENING}(?:{words}){_CLOSING}", unit) for unit, words in _NOUNS.items()),
    *((rf".*?(?:{words})", unit) for unit, words in _JAPANESE.items()),
]


def implied_unit(ask: str) -> str | None:
    """A unit of the dimension asked for, `MONEY` for any currency, or None when unsure."""
    return next((unit for pattern, unit in _RULES if re.match(pattern, ask, re.IGNORECASE)), None)
