"""Units, counted things and expressions: reading them strictly, computing and printing."""

from fermi_mcts._units.amounts import as_change
from fermi_mcts._units.arithmetic import Evaluator, evaluate
from fermi_mcts._units.dimensions import Dimension, Powers
from fermi_mcts._units.formula import (
    EACH,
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
from fermi_mcts._units.formula_parser import (
    parse_formula,
    parse_value,
    shown_unit,
    with_known_nouns,
)
from fermi_mcts._units.line_syntax import cell_name, checked_name, split_name
from fermi_mcts._units.natural import natural_unit, portable_unit
from fermi_mcts._units.printer import (
    describe_measure,
    describe_unit,
    exact_figures,
    format_number,
    format_quantity,
    unit_label,
)
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.spreads import Spread
from fermi_mcts._units.terms import Term, TwoReadings
from fermi_mcts._units.things import ANY, WORKING, is_kind, settled
from fermi_mcts._units.units import (
    PERCENT,
    Quantity,
    as_difference,
    conversion_factor,
    currency_of,
    describe_dimension,
    dimension_of,
    divide_units,
    from_zero,
    multiply_units,
    parse_unit,
    physical,
    read_unit,
    write_unit,
)
