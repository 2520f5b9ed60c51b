"""Every listed constant, compound and element can be looked up."""

import periodictable  # type: ignore[import-untyped,unused-ignore]

from fermi_mcts._facts import find_fact
from fermi_mcts._facts.chemistry import COMPOUNDS
from fermi_mcts._facts.entries import constants


def test_every_name_of_a_constant_finds_it() -> None:
    for entry in constants():
        for name in entry.names:
            fact = find_fact(name, entry.unit)
            assert fact is not None, name
            assert fact.name == entry.names[0]


def test_every_compound_has_a_molar_mass() -> None:
    for compound, formula in COMPOUNDS.items():
        fact = find_fact(f"molar mass of {compound}", "g/mol")
        assert fact is not None, compound
        assert fact.quantity.value == periodictable.formula(formula).mass


def test_every_element_has_an_atom() -> None:
    for element in periodictable.elements:
        if element.number > 0:
            fact = find_fact(f"mass of one {element.name} atom", "kg")
            assert fact is not None, element.name
            assert fact.name.endswith(element.name)
