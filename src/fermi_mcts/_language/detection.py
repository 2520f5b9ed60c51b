"""Tell English from Japanese and from everything else, well enough to choose prompts and warn."""

import re
import unicodedata

from fermi_mcts._units.characters import words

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
