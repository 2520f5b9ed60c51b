"""A formula over plain numbers, in another program's syntax."""

from collections.abc import Callable, Mapping

from fermi_mcts._quantities import Call, Formula, Literal, Negation, Operation, Pi, Unknown, fold

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}


def expression(formula: Formula, name: Callable[[str], str], spelling: Mapping[str, str]) -> str:
    """`spelling` holds the signs, `pi` and the templates, such as "LN({})", that differ from ours.

    Signs and powers within powers get brackets, since programs disagree on `-a^b` and `a^b^c`.
    """

    def write(node: Formula, parts: list[tuple[str, int]]) -> tuple[str, int]:
        def part(index: int, at_least: int) -> str:
            text, binding = parts[index]
            return text if binding >= at_least else f"({text})"

        match node:
            case Literal(quantity):
                return number(quantity.value), _SUM if quantity.value < 0 else _ATOM
            case Unknown():
                return name(node.name), _ATOM
            case Pi():
                return spelling.get("pi", "π"), _ATOM
            case Negation():
                return f"-{part(0, _ATOM)}", _SUM
            case Call(function):
                template = spelling.get(function, function + "({})")
                return template.format(", ".join(text for text, _ in parts)), _ATOM
            case Operation("^"):
                return f"{part(0, _ATOM)} ^ {part(1, _ATOM)}", _POWER
            case Operation(sign):
                level = _BINDING[sign]
                return f"{part(0, level)} {spelling.get(sign, sign)} {part(1, level + 1)}", level

    return fold(formula, write)[0]


def number(value: float) -> str:
    return f"{value + 0.0:.15g}".replace("e+", "e")
