"""Physical constants under their usual names."""

from functools import cache

from fermi_mcts._language.names import Wording, read_wording
from fermi_mcts._sheet.figures import Figure
from fermi_mcts._units import Quantity

# Names: (a CODATA key or an attribute of scipy.constants, its unit).
CONSTANTS = {
    "speed of light | speed of light in vacuum": ("c", "m/s"),
    "Avogadro constant | Avogadro number": ("N_A", "1/mol"),
    "Planck constant": ("h", "J*s"),
    "reduced Planck constant | hbar | h-bar": ("hbar", "J*s"),
    "Boltzmann constant": ("k", "J/K"),
    "gravitational constant | Newton's gravitational constant | universal gravitational constant"
    " | Newtonian constant of gravitation": ("G", "m^3/kg/s^2"),
    "gravitational acceleration on Earth | gravitational acceleration | standard gravity"
    " | gravity on Earth | gravitational acceleration at the Earth's surface": ("g", "m/s^2"),
    "gas constant | ideal gas constant | universal gas constant | molar gas constant": (
        "R",
        "J/mol/K",
    ),
    "elementary charge | charge of an electron | charge of a proton": ("e", "C"),
    "mass of an electron": ("m_e", "kg"),
    "mass of a proton": ("m_p", "kg"),
    "mass of a neutron": ("m_n", "kg"),
    "mass of a muon": ("muon mass", "kg"),
    "mass of an alpha particle": ("alpha particle mass", "kg"),
    "atomic mass unit | atomic mass constant | dalton": ("m_u", "kg"),
    "Planck length": ("Planck length", "m"),
    "Planck time": ("Planck time", "s"),
    "Planck mass": ("Planck mass", "kg"),
    "Planck temperature": ("Planck temperature", "K"),
    "Bohr radius": ("Bohr radius", "m"),
    "classical electron radius": ("classical electron radius", "m"),
    "Compton wavelength of an electron": ("Compton wavelength", "m"),
    "Stefan-Boltzmann constant": ("sigma", "W/m^2/K^4"),
    "Wien's displacement constant | Wien constant": ("Wien", "m*K"),
    "Rydberg constant": ("Rydberg", "1/m"),
    "Faraday constant": ("Faraday constant", "C/mol"),
    "fine-structure constant": ("alpha", ""),
    "vacuum permittivity | permittivity of free space | electric constant": ("epsilon_0", "F/m"),
    "vacuum permeability | permeability of free space | magnetic constant": ("mu_0", "N/A^2"),
    "molar volume of an ideal gas | molar volume of a gas at STP"
    " | molar volume of an ideal gas at STP": (
        "molar volume of ideal gas (273.15 K, 101.325 kPa)",
        "m^3/mol",
    ),
    "atmospheric pressure | standard atmosphere | atmospheric pressure at sea level"
    " | air pressure at sea level | atmospheric pressure on Earth": ("atm", "Pa"),
    "electronvolt | electron volt | energy of an electronvolt": ("eV", "J"),
    "light year | length of a light year": ("light_year", "m"),
    "astronomical unit | length of an astronomical unit": ("au", "m"),
    "parsec | length of a parsec": ("parsec", "m"),
}


def find_constant(wording: Wording) -> Figure | None:
    names = _names_by_words().get(wording.words)
    if names is None or wording.basis or (wording.scope == "all" and "mass" in wording.words):
        return None

    # SciPy is slow to import, and most questions need no constant.
    import scipy.constants  # type: ignore[import-untyped,unused-ignore]

    key, unit = CONSTANTS[names]
    codata = scipy.constants.physical_constants
    value = codata[key][0] if key in codata else getattr(scipy.constants, key)
    return Figure(names.split(" | ")[0], Quantity(float(value), unit), "constant")


@cache
def _names_by_words() -> dict[frozenset[str], str]:
    return {read_wording(name).words: names for names in CONSTANTS for name in names.split(" | ")}
