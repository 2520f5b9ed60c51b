"""The sizes in our table of units, against Pint's."""

from pint import UnitRegistry
from pytest import approx

from fermi_mcts._units import Dimension, Quantity, dimension_of, parse_unit
from fermi_mcts._units.registry import _defined_names, pint_size, rare_unit
from fermi_mcts._units.vocabulary import OWN_SIZES, SIZES


def test_each_size_is_pints():
    for symbol in SIZES.keys() - OWN_SIZES.keys():
        size, powers = pint_size(symbol)
        ours = Quantity(1, symbol).si - Quantity(0, symbol).si
        # Pint's acre is the survey acre, which is 4 parts in a million larger.
        assert (symbol, ours) == (symbol, approx(size, rel=5e-6, abs=0))
        assert (symbol, dimension_of(symbol)) == (symbol, Dimension.of(tuple(powers.items())))


def test_each_canonical_symbol_reads_as_itself():
    assert [symbol for symbol in SIZES if parse_unit(symbol) != symbol] == []


def test_the_quick_look_at_pints_files_misses_no_unit():
    registry = UnitRegistry()
    names = {registry.get_name(name) for name in registry if name.isascii() and name.isidentifier()}
    assert len(names) > 300
    assert all(_defined_names().fullmatch(f"{name}s") for name in names if name.islower())
    assert (rare_unit("kiloparsecs"), rare_unit("tuners")) == ("kiloparsec", None)
