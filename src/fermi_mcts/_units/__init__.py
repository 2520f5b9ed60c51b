"""Units, counted things and expressions: reading them strictly, computing and printing."""

from fermi_mcts._units.amounts import PERCENT, as_change
from fermi_mcts._units.arithmetic import Reckoner, Term, evaluate, formula_unit
from fermi_mcts._units.compound_unit import Unit
from fermi_mcts._units.dimensions import Dimension, Powers
from fermi_mcts._units.errors import FormulaError, UnitError
from fermi_mcts._units.formula import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Unknown,
    fold,
    format_formula,
    literals,
    nodes,
    product_of,
    product_terms,
    substitute,
    sum_terms,
    unknowns,
    write_formula,
)
from fermi_mcts._units.formula_parser import checked_name, parse_formula, parse_value, quoting
from fermi_mcts._units.natural import natural_unit, portable_unit, typed_unit
from fermi_mcts._units.printer import describe_unit, format_number, format_quantity
from fermi_mcts._units.quantity import Quantity, as_difference, from_zero
from fermi_mcts._units.spreads import Spread
from fermi_mcts._units.things import ANY, WORKING, is_kind, settled
from fermi_mcts._units.units import (
    conversion_factor,
    currency_of,
    describe_dimension,
    dimension_of,
    divide_units,
    multiply_units,
    parse_unit,
    physical,
    read_unit,
    write_unit,
)

__all__ = [
    "ANY",
    "PERCENT",
    "WORKING",
    "Call",
    "Dimension",
    "Formula",
    "FormulaError",
    "Literal",
    "Negation",
    "Operation",
    "Pi",
    "Powers",
    "Quantity",
    "Reckoner",
    "Spread",
    "Term",
    "Unit",
    "UnitError",
    "Unknown",
    "as_change",
    "as_difference",
    "checked_name",
    "conversion_factor",
    "currency_of",
    "describe_dimension",
    "describe_unit",
    "dimension_of",
    "divide_units",
    "evaluate",
    "fold",
    "format_formula",
    "format_number",
    "format_quantity",
    "formula_unit",
    "from_zero",
    "is_kind",
    "literals",
    "multiply_units",
    "natural_unit",
    "nodes",
    "parse_formula",
    "parse_unit",
    "parse_value",
    "physical",
    "portable_unit",
    "product_of",
    "product_terms",
    "quoting",
    "read_unit",
    "settled",
    "substitute",
    "sum_terms",
    "typed_unit",
    "unknowns",
    "write_formula",
    "write_unit",
]
