"""Chemical formulas by common name."""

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
