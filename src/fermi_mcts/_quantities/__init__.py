"""Numbers, units and formulas: reading them, computing with them and printing them."""

from fermi_mcts._quantities.arithmetic import evaluate, evaluate_draws, formula_unit
from fermi_mcts._quantities.dimensions import Dimension
from fermi_mcts._quantities.errors import FormulaError, UnitError
from fermi_mcts._quantities.formula import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Unknown,
    format_formula,
    literals,
    product_terms,
    substitute,
    unknowns,
)
from fermi_mcts._quantities.formula_parser import parse_formula
from fermi_mcts._quantities.natural import natural_unit
from fermi_mcts._quantities.printing import format_number, format_quantity
from fermi_mcts._quantities.quantity import Quantity, as_difference, from_zero
from fermi_mcts._quantities.units import (
    conversion_factor,
    currency_of,
    describe_dimension,
    dimension_of,
    divide_units,
    multiply_units,
    parse_unit,
)

__all__ = [
    "Call",
    "Dimension",
    "Formula",
    "FormulaError",
    "Literal",
    "Negation",
    "Operation",
    "Pi",
    "Quantity",
    "UnitError",
    "Unknown",
    "as_difference",
    "conversion_factor",
    "currency_of",
    "describe_dimension",
    "dimension_of",
    "divide_units",
    "evaluate",
    "evaluate_draws",
    "format_formula",
    "format_number",
    "format_quantity",
    "formula_unit",
    "from_zero",
    "literals",
    "multiply_units",
    "natural_unit",
    "parse_formula",
    "parse_unit",
    "product_terms",
    "substitute",
    "unknowns",
]
