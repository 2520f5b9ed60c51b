"""A formula in another program's syntax."""

import math
from collections.abc import Callable, Mapping

from fermi_mcts._quantities import Call, Formula, Literal, Negation, Operation, Pi, Unknown

_RANK = {"+": 0, "-": 0, "*": 1, "/": 1}


def expression(
    formula: Formula, leaf: Callable[[Literal | Unknown], str], functions: Mapping[str, str]
) -> str:
    """`functions` holds templates such as "LN({})".

    Signs and powers always get brackets, since programs disagree on `-a^b` and `a^b^c`.
    """

    def write(node: Formula, least_rank: int = 0) -> str:
        match node:
            case Literal() | Unknown():
                return leaf(node)
            case Pi():
                return number(math.pi)
            case Negation(operand):
                return f"(-{write(operand, 2)})"
            case Call(function, argument):
                return functions[function].format(write(argument))
            case Operation("^", base, exponent):
                return f"({write(base, 2)} ^ {write(exponent, 2)})"
            case Operation(operator, left, right):
                rank = _RANK[operator]
                text = f"{write(left, rank)} {operator} {write(right, rank + 1)}"
                return text if rank >= least_rank else f"({text})"

    return write(formula)


def number(value: float) -> str:
    text = f"{value:.15g}".replace("e+", "e")
    return f"({text})" if value < 0 else text
