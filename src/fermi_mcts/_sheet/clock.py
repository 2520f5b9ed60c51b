"""Times of day. Only the time between two of them is an amount, so each pair is spelt as that."""

import re
from typing import NamedTuple

from fermi_mcts._sheet.lines import Line, Sheet, Unsettled, folded, names_in
from fermi_mcts._units.line_syntax import BRACKETED

LONGEST_NIGHT = 14
"""Hours. A longer way round midnight is as likely a slip, or two times in the other order."""

_TIME = (
    r"(?:(?:1[0-2]|0?[1-9])(?:[:.][0-5][0-9])? ?[ap]\.?m\b\.?"
    r"|(?:[01]?[0-9]|2[0-4]):[0-5][0-9]|noon|midday|midnight)"
)
_ANY_TIME = re.compile(rf"(?<![\w:.,]){_TIME}(?![\w:])", re.IGNORECASE)
_OPERAND = rf"{_TIME}|{BRACKETED}"
_PAIR = re.compile(  # A term of a sum, so that brackets around it change nothing.
    rf"(^|[(+,] ?)({_OPERAND})( ?[-–−] ?| to )({_OPERAND})(?= ?(?:$|[-+),]|in ))", re.IGNORECASE
)
_STARTS = re.compile(
    r"(?<![a-z])(?:start|begin|open|depart|leave|left|arriv|from|bed|door|(?:in|on|out)(?![a-z]))"
)
_CLOCKLIKE = re.compile(r"\b0[0-9]:|:00\b.*:[03]0\b|:30\b.*:00\b")
_ON_THE_HOUR = re.compile(r"(?:^|[ (])((?:1[0-2]|[1-9])[ap]m)\b(?![^\[]*\])")
_NEXT_DAY = re.compile(r"\+ ?(?:24 ?h|1 ?day)|(?:24 ?h[a-z]*|1 ?day) ?\+")
_BY_24 = re.compile(r"[])] ?[*x×] ?24 ?(?:$|[-+*)])")
"""Spreadsheets count times in days, so their users multiply by 24."""
_NAMED_TIMES = {"noon": "12pm", "midday": "12pm", "midnight": "12am"}


class _Time(NamedTuple):
    minutes: int
    """Since midnight."""
    has_half: bool
    """Whether it says am or pm."""
    is_sure: bool
    """As 05:30 and 17:30 are. 5:30 may be in the afternoon."""


def with_times_of_day(sheet: Sheet) -> Sheet:
    """`[end] - [start]` and `9am to 5pm` in hours. Raises `Unsettled` at any other use of them."""
    texts = "\n".join(line.text for line in sheet.lines)
    if not _ANY_TIME.search(texts):
        return sheet
    times = {folded(e.name): e for e in sheet.lines if _ANY_TIME.fullmatch(e.text.strip())}
    is_added = _NEXT_DAY.search(texts) is not None
    paired: set[str] = set()
    changed: list[Line] = []
    rests: dict[str, str] = {}

    def hours(operand: str) -> str:
        return operand if operand[0] == "[" else _in_hours(_read(operand))

    for line in sheet.lines:
        text = rest = " ".join(line.text.split())
        for pair in reversed(list(_PAIR.finditer(text))):
            end, start = pair.group(4, 2) if pair[3] == " to " else pair.group(2, 4)
            typed = [times[folded(e)].text if folded(e) in times else e for e in (start, end)]
            if not any("[" in each for each in typed) and (ends := _of_the_day(pair, typed)):
                is_night = _passes_midnight(line, pair, ends, is_added)
                span = f"({hours(end)} - {hours(start)}{' + 24 hour' * is_night})"
                text = text[: pair.start(2)] + span + text[pair.end() :]
                rest = rest[: pair.start(2)] + "()" + rest[pair.end() :]
                paired |= {folded(start), folded(end)} & times.keys()
        if text != rest:
            changed.append(line.model_copy(update={"text": text}))
        rests[line.name] = "" if folded(line.name) in times and line != sheet.lines[-1] else rest
    _refuse_other_uses(rests, times, paired, has_spans=bool(changed))
    changed += [times[e].model_copy(update={"text": hours(times[e].text.strip())}) for e in paired]
    return sheet.with_lines(*changed)


def _refuse_other_uses(
    rests: dict[str, str], times: dict[str, Line], paired: set[str], *, has_spans: bool
) -> None:
    """`rests` is each line's text without its pairs of times."""
    members = {folded(e.stem) for e in times.values() if e.stem != e.name}
    for user, rest in rests.items():
        if has_spans and _BY_24.search(rest):
            raise Unsettled(
                user,
                "The time between two times of day is in hours already. Leave the 24 out, "
                "or write `24 item` for so many of something.",
            )
        mentioned = list(map(folded, names_in(rest)))
        if varying := members.intersection(mentioned):
            raise Unsettled(
                user,
                f"[{varying.pop()}] is a time of day that varies. Give each member its hours "
                "instead, as in `9am to 5pm`.",
            )
        named = (name for name in mentioned if name in times)
        alone = [f"[{e}]" for e in named if e in paired or _read(times[e].text).has_half]
        for time in alone + (_ON_THE_HOUR.findall(rest) if folded(user) not in paired else []):
            raise Unsettled(
                user, f"{time} is a time of day. Take one from another, as in `[end] - [start]`."
            )


def _read(text: str) -> _Time:
    text = _NAMED_TIMES.get(text.strip().lower(), text.strip().lower())
    hour, minute = map(int, [*re.findall("[0-9]+", text), "0"][:2])
    if "m" in text:
        return _Time(60 * (hour % 12 + 12 * ("p" in text)) + minute, True, True)
    return _Time(60 * hour + minute, False, text[0] == "0" or hour > 12)


def _in_hours(time: _Time) -> str:
    return f"{time.minutes // 60}:{time.minutes % 60:02} hour"


def _of_the_day(pair: re.Match[str], typed: list[str]) -> list[_Time] | None:
    """The two times, unless they may be minutes and seconds, as in `22:30 - 21:45`."""
    ends = [_read(each) for each in typed]
    if "[" in pair[0]:
        is_shown = _STARTS.search(pair[0].lower()) is not None
    else:
        is_apart = abs(ends[0].minutes - ends[1].minutes) >= 120
        is_shown = is_apart and _CLOCKLIKE.search(pair[0]) is not None
    return ends if is_shown or any(each.has_half for each in ends) else None


def _passes_midnight(line: Line, pair: re.Match[str], ends: list[_Time], is_added: bool) -> bool:
    """`is_added` says that the sheet adds the day itself."""
    (start, end), (first, joint, second) = ends, pair.group(2, 3, 4)
    hours = (end.minutes - start.minutes) / 60
    is_mixed = any(e.has_half for e in (start, end)) and not (start.is_sure and end.is_sure)
    if is_mixed or (hours < 0 and not (end.is_sure and start.is_sure)):
        raise Unsettled(line.name, f"Give both {first} and {second} am or pm.")
    is_dashed = joint != " to " and "[" not in first + second
    if is_dashed and not is_added and not (0 <= hours <= 12 and joint.startswith(" ")):
        raise Unsettled(
            line.name,
            f"A dash between times has two readings. Write `{first} to {second}` "
            f"or `{second} to {first}`, from the start to the end.",
        )
    if hours <= LONGEST_NIGHT - 24 or hours > 0 or is_added or joint == " to ":
        return hours < 0 and not is_added
    raise Unsettled(
        line.name,
        f"{first} is not later than {second}. Write `{second} - {first}`, "
        f"or `{first} - {second} + 24 hours` if it is on the next day.",
    )
