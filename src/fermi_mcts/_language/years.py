"""Tell dates from amounts: "in 2020" is a year, and "in 2000 homes" is not."""

import re

LAST_YEAR = 2100

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_YEAR = re.compile(rf"1[0-9]{{3}}|20[0-9]{{2}}|{LAST_YEAR}")
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"[0-9]{{4}}-[01][0-9]-[0-3][0-9]\b|[0-9]{{1,2}}/[0-9]{{1,2}}/[0-9]{{2,4}}\b"
    rf"|{_DAY}(?: of)? {_MONTH}|[0-9]{{1,2}}月(?:[0-9]{{1,2}}日)?"
    r"|[012]?[0-9]:[0-5][0-9]\b|1?[0-9] ?[ap]\.?m\b"
)
_DAY_OF_MONTH = re.compile(rf"{_DAY}(?![,.][0-9])")
_AFTER_MONTH = re.compile(rf"\b{_MONTH} $")
_CUE_BEFORE = re.compile(
    rf"(?:\b(?:(?i:in|since|by|until|till|during|before|after|year|as of|from|for|circa|early|late"
    rf"|mid|between|through|end of|start of)|{_MONTH}(?: {_DAY},?)?|AD)[ -]|\()$"
)
_DETERMINER = re.compile(r"(?:\b(?:the|a|its|their)|'s) $", re.IGNORECASE)
_PROPER_NOUN = re.compile(r" [A-Z][a-z]+\b| census\b|: ")
_CUE_AFTER = re.compile(r"'?s\b| ?(?:AD|BCE?|CE)\b|年(?!間)")
_PLURAL = re.compile(r" (?!(?:was|is|has|as|does|its|this|across)\b)(?:[a-z]+s|people|children)\b")


def match_date(text: str, start: int) -> tuple[re.Match[str] | None, int] | None:
    """If a date or a time of day is at `start`: the year in it, and where it ends."""
    date = _DATE.match(text, start)
    if not date and _AFTER_MONTH.search(text, max(0, start - 12), start):
        date = _DAY_OF_MONTH.match(text, start)
    return (_YEAR.search(text, start, date.end()), date.end()) if date else None


def is_year(text: str, start: int, end: int, *, has_unit: bool = False) -> bool:
    """Whether the number at `text[start:end]` names a year."""
    if not _YEAR.fullmatch(text, start, end):
        return False
    if _CUE_AFTER.match(text, end):
        return True
    if has_unit:
        return False
    before = max(0, start - 24)
    if _CUE_BEFORE.search(text, before, start):
        # Round numbers before a plural are counts; "in 2019 sales rose" is a year.
        return not (text[start:end].endswith("00") and _PLURAL.match(text, end))
    if text[start:end].endswith("00") and _PLURAL.match(text, end):
        return False
    is_recent = text[start : start + 2] in ("19", "20")
    return is_recent and bool(
        _DETERMINER.search(text, before, start) or _PROPER_NOUN.match(text, end)
    )
