"""The labels in a column that a question names."""

import re
from collections.abc import Mapping, Sequence

from fermi_mcts._language.names import PLACES, meaning, spellings

MOST_LABELS = 2000
"""A word that more of a column's labels have than this picks none of them out."""
MOST_APART = 3
"""Up to this many labels are named one by one."""

_HEAD = re.compile(r"[,(]")

Groups = dict[str, set[str]]
"""Labels, under the name that the question has for them."""


def labels_sharing(folded: Mapping[str, str], question: str) -> dict[str, frozenset[str]]:
    """The distinct labels that share words with the question, and which."""
    asked = meaning(question)
    found: dict[str, frozenset[str]] = {}
    for spelling in spellings(question):  # Far quicker than the meaning of every label.
        start = " " * spelling.isascii() + (spelling[:-1] if spelling[-1] in "iy" else spelling)
        having = [label for label, text in folded.items() if start in text]
        if len(having) <= MOST_LABELS:
            found |= {label: shared for label in having if (shared := meaning(label) & asked)}
    return {label: found[label] for label in folded if label in found} if found else {}


def groups_named(folded: Mapping[str, str], question: str, column: str) -> Groups:
    """Groups of labels, by name. "Bread" names every bread, and "rye bread" only that one."""
    shared = labels_sharing(folded, question)
    kinds = dict.fromkeys(shared.values())
    whole = {words for label, words in shared.items() if words == meaning(label)}
    vague = meaning(f"{column} {PLACES} price")
    groups = {}
    for words in kinds:
        if any(words < other for other in kinds) or (words not in whole and words <= vague):
            continue
        labels = [x for x in shared if shared[x] == words]
        labels = [x for x in labels if meaning(x) == words] or labels
        common = " ".join(word for word in labels[0].split() if meaning(word) & words)
        distinct = list({label.casefold(): label for label in labels}.values())
        groups[listing(distinct) if len(distinct) <= MOST_APART else f"every {common}"] = {*labels}
    return groups


def without_namesakes(named: dict[str, Groups], question: str) -> dict[str, Groups]:
    """If "care" is a whole label of one column, it does not pick "Elm care home" in another."""
    asked = meaning(question)
    meanings = {
        column: {meaning(label) for labels in groups.values() for label in labels}
        for column, groups in named.items()
    }
    whole = {words for each in meanings.values() for words in each if words <= asked}
    return {
        column: named[column]
        for column, each in meanings.items()
        if not all(words not in whole and words & asked in whole for words in each)
    }


def subjects_named(folded: Mapping[str, str], question: str) -> set[str]:
    """Of "Cheese, cheddar" and "Paris, France" the first part must be named. The closest win."""
    shared = labels_sharing(folded, question)
    heads: dict[frozenset[str], list[str]] = {}
    for label, words in shared.items():
        kind = meaning(last) if (last := label.rpartition(", ")[2]).islower() else frozenset()
        if (head := _head(label)) and 3 * len(head & words) >= 2 * len(head):
            heads.setdefault(head & words, []).append(label)
        elif kind and kind <= words and label.count(",") == 1:  # "Stone, granite"
            heads.setdefault(kind, []).append(label)

    def distance(label: str) -> tuple[int, int, int]:
        return -len(shared[label]), len(_head(label)), len(label) if label.count(",") > 2 else 0

    longest = (head for head in heads if not any(head < other for other in heads))
    return {min(heads[head], key=distance) for head in longest}


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _head(label: str) -> frozenset[str]:
    return meaning(_HEAD.split(label)[0])
