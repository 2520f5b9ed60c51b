"""Find the part of a question that asks, as against the parts that give facts."""

import re
from itertools import pairwise

_SENTENCE_END = re.compile(
    r"(?<![A-Z])(?<!\bSt)(?<!\bMt)(?<!\b[DM]r)(?<!\bvs)[.?!;] +(?=[^a-z\[(])|[。\n]"
)
_STRONG_ASK = re.compile(
    r"\bhow (?:many|much|long|far|tall|high|deep|wide|thick|heavy|massive|fast|quickly|big|large"
    r"|old|often|hot|cold|likely|expensive|dense|powerful)\b|\bwhat\b|何|いくら|いくつ|どの[くぐ]らい|どれ[くぐだ]",
    re.IGNORECASE,
)
_WEAK_ASK = re.compile(
    r"\b(?:estimate|calculate|compute|find|guess|determine|give)\b|\?", re.IGNORECASE
)
_CONDITION = re.compile(
    r",? \b(?:if|assuming|given that|when|supposing|provided|knowing that|where)\b", re.IGNORECASE
)
# A lead-in that belongs to the ask: "In milliseconds, how long", "Each year, on average, how many"
_LEAD_IN = re.compile(
    r"(?:in|within|per|each|every|on|over|during|annually|daily)\b.{0,30}", re.IGNORECASE
)


def asking_sentence(question: str) -> tuple[str, str]:
    """The sentence that asks, and whatever follows it, which may name a unit."""
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(question)), len(question)]
    spans = list(pairwise(ends))
    for cue in (_STRONG_ASK, _WEAK_ASK):
        for start, end in reversed(spans):
            if cue.search(question, start, end):
                return question[start:end].strip(), question[end:]
    return question, ""


def asking_clause(sentence: str) -> tuple[str, str]:
    """The lead-in, and the ask up to its first condition. Opening conditions are dropped."""
    asks = list(_STRONG_ASK.finditer(sentence))
    if not asks or not asks[0][0].isascii():  # Japanese puts its question word last
        return "", _CONDITION.split(sentence, maxsplit=1)[0]
    ask = next((ask for ask in asks if ask[0].lower() != "what"), asks[0])
    if asks[0].start() == 0 and not sentence.lower().startswith("what if"):
        ask = asks[0]
    before = sentence[: ask.start()]
    if "," in before or _CONDITION.match(f" {before}"):
        parts = (part.strip() for part in before.split(","))
        before = ", ".join(part for part in parts if _LEAD_IN.fullmatch(part))
    return before, _CONDITION.split(sentence[ask.start() :], maxsplit=1)[0]
