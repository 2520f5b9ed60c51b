"""What a line's name says about its value: that it is a share, a change, or a rate."""

import re

_SHARE = re.compile(
    r"^(?:the )?(?:share|fraction|proportion|probability)(?: of\b|$)|\bmarket share\b|割合$", re.I
)
_PERCENTAGE = re.compile(r"\bper ?cent(?:age)?\b|%", re.I)
_CHANGE = re.compile(r"\b(?:rise|change|difference|increase|drop|delta)\b|Δ|温度差|上昇", re.I)
_PERIODS = {
    "second": r"\bper second\b|毎秒",
    "minute": r"\bper minute\b|毎分",
    "hour": r"\bper hour\b|\bhourly\b|毎時|1時間[あ当]",
    "day": r"\bper day\b|\bdaily\b|毎日|[1一]日",
    "week": r"\bper week\b|\bweekly\b|毎週|週間",
    "month": r"\bper month\b|\bmonthly\b|毎月|月間",
    "year": r"\bper year\b|\b(?:yearly|annual)\b|毎年|年間",
}
PER_PERIOD = re.compile(rf"\bper ({'|'.join(_PERIODS)})\b")
_FOLLOW_UP = re.compile(
    r"(?:(and|but|what if|(?:what|how) about)|now|also|add|plus|without|drop|remove|make it|say"
    r"|suppose|same|double|halve|per|in)\b|(?:では|じゃあ|もし)",
    re.IGNORECASE,
)


def names_a_share(name: str) -> bool:
    """A share lies between 0 and 1, and is shown as a percentage."""
    return _SHARE.search(name) is not None


def names_a_percentage(name: str) -> bool:
    return _PERCENTAGE.search(name) is not None


def names_a_change(name: str) -> bool:
    return _CHANGE.search(name) is not None


def periods_named(name: str) -> list[str]:
    """The day of "water per day"."""
    return [period for period, pattern in _PERIODS.items() if re.search(pattern, name, re.I)]


def is_follow_up(text: str) -> bool:
    """Whether it opens as a change to an estimate does. After "and", anything is one."""
    opening = _FOLLOW_UP.match(text)
    return bool(opening and (opening[1] or not re.search(r"\bhow \w", text[1:], re.IGNORECASE)))
