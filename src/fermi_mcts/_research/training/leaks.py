"""Near copies: no example may teach a question that the product is then scored on."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

_NEAR = 0.6
"""The share of their key words that two questions have in common, if one copies the other."""
_PLAIN = frozenset(
    re.findall(
        r"\w+",
        """a an the of in on at to for from by with and or is are was be do doe did it its this
        that there what how many much would will can we our us i my you your per each estimate
        approximately about number total take need s if as ha have""",
    )
)


def key_words(question: str) -> frozenset[str]:
    """Numbers are left out, since a question with other numbers is still a copy."""
    latin = (word.removesuffix("s") for word in re.findall(r"[a-z]+", question.lower()))
    # Japanese has no spaces, so pairs of kanji or katakana stand for its words.
    pairs = re.findall(r"(?=([\u30a0-\u30ff\u4e00-\u9fff]{2}))", question)
    return frozenset([*latin, *pairs]) - _PLAIN - {""}


class ScoredQuestions:
    """The questions that have answer keys."""

    def __init__(self, questions: Iterable[str]) -> None:
        self._holders: dict[str, list[frozenset[str]]] = defaultdict(list)
        for words in set(map(key_words, questions)):
            for word in words:
                self._holders[word].append(words)

    def holds(self, words: frozenset[str]) -> bool:
        shared = Counter(other for word in words for other in self._holders.get(word, ()))
        return any(count >= _NEAR * len(words | other) for other, count in shared.items())


def questions_in(paths: Iterable[Path]) -> list[str]:
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    return [row["question"] for row in map(json.loads, filter(None, lines)) if "question" in row]
