"""What wording suggests: a text's language, and that a line is a share, a change or a rate."""

import re
import unicodedata
from functools import lru_cache

from fermi_mcts._units.characters import words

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
_FOLLOW_UP = re.compile(
    r"(?:(and|but|what if|(?:what|how) about)|now|also|add|plus|without|drop|remove|make it|say"
    r"|suppose|same|double|halve|per|in)\b|(?:では|じゃあ|もし)",
    re.IGNORECASE,
)


def names_a_share(name: str) -> bool:
    """Whether the name is that of a share, which lies from 0 to 1 and is shown in percent."""
    return _SHARE.search(name) is not None


def names_a_percentage(name: str) -> bool:
    return _PERCENTAGE.search(name) is not None


def names_a_change(name: str) -> bool:
    return _CHANGE.search(name) is not None


def periods_named(name: str) -> list[str]:
    """The periods that a name is per: the day of "water per day"."""
    return [period for period, pattern in _PERIODS.items() if re.search(pattern, name, re.I)]


def is_follow_up(text: str) -> bool:
    """Whether it opens as a change to an estimate does. After "and", anything is one."""
    opening = _FOLLOW_UP.match(text)
    return bool(opening and (opening[1] or not re.search(r"\bhow \w", text[1:], re.IGNORECASE)))


_KANA = re.compile(r"[ぁ-ゖァ-ヺｦ-ﾝ]")
_CHINESE = re.compile(r"多少|[几幾]个|[的吗嗎么麼这這们們是有]")
_WORD = re.compile(r"[^\W\d_]+")

_ENGLISH = frozenset(
    words("""
    the how what many much is are of and to does would there for with number that it be by from
    if which estimate total
""")
)
# Function words of Spanish, Portuguese, French, Italian, German, Dutch, the Nordic languages,
# Polish, Turkish, Indonesian and Vietnamese that are not also common in English.
_FOREIGN = frozenset(
    words("""
    cuántos cuántas cuánto cuánta cuantos cuantas cuanto cuál qué cómo hay el los las una del
    que en de la por es quantos quantas quanto quanta existem há em um uma são não da dos
    combien quel quelle les le des du est sont il dans une et au aux quanti quante ci sono di
    che della nel gli wie viele viel gibt der das ist sind ein eine und im wieviel hoeveel het
    een zijn er hur många finns det hvor mange ile jest się kaç ne kadar bir var berapa banyak
    yang ada bao nhiêu có
""")
)


@lru_cache(maxsize=64)  # Each line of a shown sheet asks.
def detect_language(text: str) -> str:
    """One of "en", "ja" and "other". When unsure, "en"."""
    tokens = _WORD.findall(text[:2000].lower())
    letters = "".join(tokens)
    english = sum(word in _ENGLISH for word in tokens)
    scripts = [unicodedata.name(letter, "") for letter in letters]
    other_script = sum("LATIN" not in script for script in scripts)
    # An English question may quote a foreign name, and a Japanese one is often full of Latin ones.
    if english >= 2 and other_script < len(letters) / 2:
        return "en"
    if _KANA.search(text):
        return "ja"
    if other_script > len(letters) / 3:
        only_kanji = all("CJK" in script or "LATIN" in script for script in scripts)
        return "ja" if only_kanji and _is_japanese_charset(letters) else "other"
    foreign = len(_FOREIGN.intersection(tokens))
    return "other" if foreign >= 2 and foreign > 2 * english else "en"


def _is_japanese_charset(letters: str) -> bool:
    """For text with no kana, such as 日本人口: simplified Chinese has no Shift JIS encoding."""
    try:
        letters.encode("shift_jis")
    except UnicodeEncodeError:
        return False
    return not _CHINESE.search(letters)
