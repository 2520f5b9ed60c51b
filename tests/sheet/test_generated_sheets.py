"""Random sheets, against exact arithmetic that shares no code with the product."""

import random
from dataclasses import dataclass
from fractions import Fraction

import pytest
from pytest import approx

from fermi_mcts import calc
from fermi_mcts._api import summary

SIZES = {
    "kg": {"kg": 1, "g": Fraction(1, 1000), "lb": Fraction(45_359_237, 10**8)},
    "m": {"m": 1, "km": 1000, "ft": Fraction(3048, 10_000)},
    "s": {"s": 1, "minute": 60, "day": 86_400},
    "USD": {"USD": 1},
}
SEEDS = range(150)


@dataclass(frozen=True)
class Amount:
    value: Fraction
    base: str
    unit: str

    def written(self, style):
        if style == "converted" and self.base != "USD":
            return f"{float(exact(self)):.17g} {self.base}"
        number = f"{float(self.value):g}"
        is_signed = self.base == "USD" and style != "respelt"
        return f"${number}" if is_signed else f"{number} {self.unit}"


def amount(rng, base):
    return Amount(Fraction(rng.randint(11, 9999), 10), base, rng.choice(list(SIZES[base])))


def tree(rng, base, depth):
    """An amount, or a sign with two trees, that comes to this base unit."""
    if not depth or rng.random() < 0.15:
        return amount(rng, base)
    if (sign := rng.choice("+-*/")) in "+-":
        return sign, tree(rng, base, depth - 1), tree(rng, base, depth - 1)
    other = rng.choice(list(SIZES))
    if sign == "/":
        return (
            "/",
            ("*", tree(rng, base, depth - 1), tree(rng, other, depth - 1)),
            amount(rng, other),
        )
    return "*", ("/", tree(rng, other, depth - 1), amount(rng, other)), tree(rng, base, depth - 1)


def exact(node):
    if isinstance(node, Amount):
        return node.value * SIZES[node.base][node.unit]
    sign, left, right = node[0], exact(node[1]), exact(node[2])
    return {"+": left + right, "-": left - right, "*": left * right}.get(sign) or (
        left / right if sign == "/" else Fraction(0)
    )


def written(node, style, lines, least=0):
    """With only the brackets that it needs, unless the style adds them or names its parts."""
    if isinstance(node, Amount):
        text, level = node.written(style), 3
    else:
        level = 1 if node[0] in "+-" else 2
        left, right = (
            written(node[1], style, lines, level),
            written(node[2], style, lines, level + 1),
        )
        text = f"{left} {node[0]} {right}"
    if style == "named":
        lines.append(f"part {len(lines)} = {text}")
        return f"[part {len(lines) - 1}]"
    return f"({text})" if level < least or (style == "bracketed" and least) else text


def generated(seed, style):
    rng = random.Random(seed)
    base, lines = rng.choice(list(SIZES)), []
    node, unit = tree(rng, base, 3), rng.choice(list(SIZES[base]))
    answer = written(node, style, lines)
    text = "\n".join([f"want: {unit}", *lines, f"answer = {answer}"])
    return text, float(exact(node) / SIZES[base][unit])


@pytest.mark.parametrize("style", ["plain", "bracketed", "named", "respelt", "converted"])
def test_the_answer_is_exact_however_a_term_is_written(style):
    for seed in SEEDS:
        text, value = generated(seed, style)
        assert calc(text).value == approx(value, rel=1e-9), text


def test_a_printed_value_reads_back():
    for seed in SEEDS:
        found = calc(generated(seed, "plain")[0])
        again = calc(f"answer = {summary.figure(found)}", unit=found.unit)
        cent = 0.005 if found.unit == "USD" else 0
        assert again.value == approx(found.value, rel=1e-4, abs=cent), summary.figure(found)
