"""Masses of atoms and molecules, molar masses, and the densities of the elements."""

import re
from functools import cache
from typing import Any

from fermi_mcts._language.names import Wording, read_wording
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Quantity

COMPOUNDS = {
    # The gases' names mean their molecules, unless an atom is asked for.
    "hydrogen": "H2", "nitrogen": "N2", "oxygen": "O2", "fluorine": "F2", "chlorine": "Cl2",
    "ozone": "O3", "water": "H2O", "ice": "H2O", "heavy water": "D2O",
    "hydrogen peroxide": "H2O2", "carbon dioxide": "CO2", "carbon monoxide": "CO",
    "ammonia": "NH3", "nitrous oxide": "N2O", "nitrogen dioxide": "NO2", "sulfur dioxide": "SO2",
    "hydrogen sulfide": "H2S", "sulfur hexafluoride": "SF6",
    "methane": "CH4", "ethane": "C2H6", "propane": "C3H8", "butane": "C4H10", "hexane": "C6H14",
    "octane": "C8H18", "ethylene": "C2H4", "acetylene": "C2H2", "benzene": "C6H6",
    "toluene": "C7H8", "methanol": "CH4O", "ethanol": "C2H6O", "alcohol": "C2H6O",
    "glycerol": "C3H8O3", "acetone": "C3H6O", "formaldehyde": "CH2O", "chloroform": "CHCl3",
    "acetic acid": "C2H4O2", "citric acid": "C6H8O7", "lactic acid": "C3H6O3",
    "oleic acid": "C18H34O2", "sulfuric acid": "H2SO4", "nitric acid": "HNO3",
    "hydrochloric acid": "HCl", "phosphoric acid": "H3PO4",
    "glucose": "C6H12O6", "fructose": "C6H12O6", "sucrose": "C12H22O11", "sugar": "C12H22O11",
    "table sugar": "C12H22O11", "urea": "CH4N2O", "cholesterol": "C27H46O",
    "ATP": "C10H16N5O13P3", "vitamin C": "C6H8O6", "caffeine": "C8H10N4O2",
    "nicotine": "C10H14N2", "aspirin": "C9H8O4", "paracetamol": "C8H9NO2",
    "acetaminophen": "C8H9NO2", "ibuprofen": "C13H18O2", "TNT": "C7H5N3O6",
    "sodium chloride": "NaCl", "salt": "NaCl", "table salt": "NaCl", "potassium chloride": "KCl",
    "sodium hydroxide": "NaOH", "sodium bicarbonate": "NaHCO3", "baking soda": "NaHCO3",
    "calcium carbonate": "CaCO3", "calcium oxide": "CaO", "ammonium nitrate": "NH4NO3",
    "silicon dioxide": "SiO2", "silica": "SiO2", "quartz": "SiO2", "aluminium oxide": "Al2O3",
    "buckminsterfullerene": "C60",
}  # fmt: skip

_ASKED = frozenset({"mass", "atom", "atomic", "molecule", "molecular", "molar", "mole"})
# periodictable gives these the density of their liquid.
_GASES = frozenset({"H", "He", "N", "O", "F", "Ne", "Cl", "Ar", "Kr", "Xe", "Rn"})
_FORMULA = re.compile(r"(?:[A-Z][a-z]?\d{0,3}|\((?:[A-Z][a-z]?\d{0,3})+\)\d{1,3})+")


def chemical_facts(name: str, wording: Wording) -> list[Figure]:
    """Each reading of the name: a "molecular mass" may be wanted in kg or in g/mol."""
    if wording.basis or wording.scope == "all":
        return []
    if "density" in wording.words:
        return _densities(name, wording.words - {"density", "solid", "pure"})
    asked = wording.words & _ASKED
    if "mass" not in asked or len(asked) < 2:
        return []

    substance = wording.words - _ASKED
    is_atom = not asked.isdisjoint({"atom", "atomic"})
    found = None if is_atom else _molecule(name, substance - {"gas"})
    if found is None and "molecule" not in asked:
        found = _atom(substance)
    if found is None:
        return []

    label, molar_mass = found
    constants = _periodictable().constants
    kilograms = molar_mass / 1000 / constants.avogadro_number
    particle = _fact(f"mass of one {'atom' if is_atom else 'molecule'} of {label}", kilograms, "kg")
    molar = _fact(f"molar mass of {label}", molar_mass, "g/mol")
    if not asked.isdisjoint({"molar", "mole"}):
        return [molar, _fact(f"mass of a mole of {label}", molar_mass, "g")]
    return [particle, molar]


def _atom(substance: frozenset[str]) -> tuple[str, float] | None:
    """The name and molar mass, in g/mol, of an element or of an isotope such as uranium-235."""
    numbers = [word for word in substance if word.isdecimal() and len(word) <= 3]
    element = _elements().get(substance - set(numbers[:1]))
    if element is None:
        return None
    if not numbers:
        return element.name, element.mass
    nucleons = int(numbers[0])
    if nucleons not in element.isotopes:
        return None
    return f"{element.name}-{nucleons}", element[nucleons].mass


def _molecule(name: str, substance: frozenset[str]) -> tuple[str, float] | None:
    """The label and molar mass, in g/mol, of a compound given by name or by formula."""
    if compound := _compounds().get(substance):
        formula = COMPOUNDS[compound]
        return f"{compound} ({formula})", _periodictable().formula(formula).mass
    for word in name.split():
        if _looks_like_formula(word) and read_wording(word).words == substance:
            try:
                return word, _periodictable().formula(word).mass
            except ValueError:  # No such element.
                return None
    return None


def _looks_like_formula(word: str) -> bool:
    if word in COMPOUNDS.values():
        return True
    # HIV and B12 would parse too, but are not meant as formulas.
    is_acronym = word.isalpha() and word.isupper()
    return bool(_FORMULA.fullmatch(word)) and not is_acronym and sum(map(str.isupper, word)) > 1


def _densities(name: str, substance: frozenset[str]) -> list[Figure]:
    element = _elements().get(substance)
    is_planet = "Mercury" in name
    if element is None or element.density is None or element.symbol in _GASES or is_planet:
        return []
    return [_fact(f"density of {element.name}", element.density * 1000, "kg/m^3")]


def _fact(name: str, value: float, unit: str) -> Figure:
    return Figure(name, Quantity(float(value), unit), "constant")


@cache
def _compounds() -> dict[frozenset[str], str]:
    return {read_wording(compound).words: compound for compound in COMPOUNDS}


@cache
def _elements() -> dict[frozenset[str], Any]:
    elements = [element for element in _periodictable().elements if element.number > 0]
    return {
        words: element
        for element in elements
        for label in (element.name, element.symbol)
        if (words := read_wording(label).words)  # "In" and "At" read as fillers.
    }


def _periodictable() -> Any:
    # Imported late, since it loads NumPy.
    import periodictable  # type: ignore[import-untyped,unused-ignore]

    return periodictable
