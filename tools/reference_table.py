"""Build the reference table from published figures.

python -m tools.reference_table FOLDER

The folder holds gzipped CSV files with the columns subject, measure, value, unit, year and source.
docs/facts.md says where each comes from.
"""

import csv
import gzip
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

from fermi_mcts._facts.references import TABLES

SMALLEST_CITY = 50_000
FEWEST_ESTABLISHMENTS = 5_000
"""The counts omit counties with under three, so those of rare trades are far too low."""
OLDEST = 2015
"""A subject whose latest figure is older is left out."""

# A measure's names, where "MEASURE in {}" will not do. None leaves the measure out.
COUNTRIES = {
    "population": "population of {} | {}の人口 | {}の総人口",
    "GDP": "GDP of {} | {}のGDP",
    "urban population": "urban population of {}",
    "rural population": "rural population of {}",
    "population density": "population density of {}",
    "total area": "area of {} | surface area of {} | {}の面積 | {}の国土面積",
    "land area": "land area of {}",
    "labor force": "labor force of {} | number of workers in {} | workforce of {}",
    "children per woman": "children per woman in {} | fertility rate of {}",
    "births per person per year": "births per person per year in {} | birth rate of {}",
    "deaths per person per year": "deaths per person per year in {} | death rate of {}",
    "national income (GNI) per person": "national income per person in {}",
    "length of coastline": "length of the coastline of {} | coastline of {}",
    "length of land borders": "length of the land borders of {}",
    "length of railway lines": "length of railway lines in {} | length of railways in {}",
    "CO2 emissions from energy per year": "CO2 emissions per year of {}",
    "elevation of highest point": "height of the highest point of {}",
    "population of the urban area": "population of the urban area of {}"
    " | population of the metro area of {} | population of the metropolitan area of {}",
    "number of listed companies": None,  # It counts a company once on each exchange.
    "exchange rate, local currency per US dollar": None,
    "purchasing power parity, local currency per international dollar": None,
    "GDP per person at purchasing power parity": None,
    "mean income or consumption per person per day (2021 PPP)": None,
    "price of diesel": None,  # These two series end in 2016.
    "price of gasoline": None,
    "population growth per year": None,  # These can be negative, and swing from year to year.
    "net migration per year": None,
    "real GDP growth per year": None,
    "consumer price inflation per year": None,
}
# Rivers and lakes are measured with or without their tributaries, and as they were long ago.
FEATURES = {
    "elevation of summit": "height of {} | elevation of {}",
    "drainage area": "area of the {}",
    "mean depth": "mean depth of the {}",
    "greatest depth": "greatest depth of the {}",
    "volume": "volume of the {}",
    "length": None,
    "surface area": None,
}
# The World Bank counts Canada's seas and omits Greenland's ice. The Factbook's railways are older.
FLAWED = {
    ("World Bank", "total area"),
    ("World Bank", "land area"),
    ("CIA World Factbook", "length of railways"),
}
OCCUPATIONS = {
    "number employed in the United States": "number of {} employed in the United States",
    "mean wage per hour in the United States": "wage per hour of {} in the United States",
    "mean wage per year in the United States": "salary per year of {} in the United States",
}
BUSINESSES = {
    "number of establishments in the United States": "number of {} with employees"
    " in the United States",
    "number of employees in the United States": "number of employees of all {}"
    " in the United States",
}
EMISSIONS = {
    "CO2 emitted per volume burned": "CO2 emitted per litre of {}"
    " | CO2 emitted per litre of {} burned",
    "energy content": "energy density of {}",
    "CO2 emitted per unit of grid electricity": "CO2 emitted per kWh of electricity in {}",
    "CO2 emitted per vehicle-mile": "CO2 emitted per mile by a {} in the United States",
    "CO2 emitted per passenger-mile": "CO2 emitted per passenger per mile by {}"
    " in the United States",
}
FOODS = {
    "food energy per mass": "food energy per kg of {}",
    "protein share of mass": "share of protein in {}",
    "fat share of mass": "share of fat in {}",
    "sugar share of mass": "share of sugar in {}",
    "water share of mass": "share of water in {}",
    "medium": "edible mass of a {}",
}
RENAMED = {
    "World": "the world",
    "Georgia (US state)": "Georgia, United States",
    "New York (US state)": "New York State",
    "Washington (US state)": "Washington State",
    "Motor Gasoline": "gasoline",
    "Diesel Fuel": "diesel",
    "Kerosene-Type Jet Fuel": "jet fuel",
    "Biodiesel (100%)": "biodiesel",
    "Ethanol (100%)": "ethanol",
    "Liquefied Petroleum Gases (LPG)": "LPG",
    "Intercity Rail - National Average": "intercity rail",
    "Transit Rail (i.e. Subway, Tram)": "subway",
    "Air Travel - Short Haul (< 300 miles)": "short-haul flight",
    "Air Travel - Long Haul (>= 2300 miles)": "long-haul flight",
}
# The World Bank's North America leaves out Mexico, and its other groups are no places.
NO_PLACE = re.compile(r"income|&|members|^North America$|^Arab World$")
_PLAIN = re.compile(r"[\w' -]+")
_STATE_NAMES = """
    AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut,
    DE Delaware, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa,
    KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan,
    MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada,
    NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina,
    ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
    SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia,
    WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
"""
STATES = dict(each.strip().split(" ", 1) for each in _STATE_NAMES.split(","))


def read(folder, name):
    with gzip.open(folder / f"{name}.csv.gz", "rt", encoding="utf-8") as lines:
        rows = [row for row in csv.DictReader(lines) if float(row["value"]) > 0]
    return [row | {"subject": RENAMED.get(row["subject"], row["subject"])} for row in rows]


def tables(rows, names, source, spread, of_places=False):
    """A table for each measure that has names. A subject's figures go by year, the latest first."""
    figures = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if named := names.get(row["measure"]):
            unit = re.sub(r"^people(?=/)", "1", row["unit"]).replace("people", "")
            year = int(row["year"]) if row["year"] else None
            figures[named, unit][row["subject"]].append([float(f"{float(row['value']):.4g}"), year])
    for (named, unit), subjects in figures.items():
        for years in subjects.values():
            years.sort(key=lambda each: -(each[1] or 0))
        recent = {each: years for each, years in subjects.items() if is_recent(years[0][1])}
        about = {"names": named.split(" | "), "unit": unit, "source": source, "spread": spread}
        yield about | {"of_places": of_places, "figures": recent}


def is_recent(year):
    return year is None or year >= OLDEST


def countries(rows, source):
    rows = [row for row in rows if not NO_PLACE.search(row["subject"])]
    rows = [row for row in rows if (source, row["measure"]) not in FLAWED]
    names = {row["measure"]: f"{row['measure']} in {{}}" for row in rows} | COUNTRIES
    return tables(rows, names | dict.fromkeys(FEATURES), source, 1.05, of_places=True)


def cities(rows, urban_areas, world_bank, states):
    """The best known first: the largest, with more weight for a rich country's."""
    by_year = sorted(world_bank, key=lambda row: row["year"])
    wealth = {r["subject"]: float(r["value"]) for r in by_year if r["measure"] == "GDP per person"}

    def fame(row):
        return float(row["value"]) * wealth.get(row["subject"].rpartition(", ")[2], 10_000) ** 0.5

    def with_its_state(row):
        parts = row["subject"].split(", ")
        return row | {"subject": ", ".join([parts[0], *(STATES.get(p, p) for p in parts[1:])])}

    taken = {row["subject"] for row in [*world_bank, *states]}  # Luxembourg is the country.
    rows = [row for row in rows if row["subject"].partition(",")[0] not in taken]
    large = sorted((r for r in rows if float(r["value"]) >= SMALLEST_CITY), key=fame, reverse=True)
    large = list(map(with_its_state, large))
    yield from tables(large, COUNTRIES, "GeoNames", 1.3, of_places=True)
    # The Factbook names no state. A city must have one name, or it would be its own namesake.
    full = {re.sub(", .*,", ",", row["subject"]): row["subject"] for row in reversed(large)}
    named = [
        row | {"subject": full[row["subject"]]} for row in urban_areas if row["subject"] in full
    ]
    yield from tables(named, COUNTRIES, "CIA World Factbook", 1.2, of_places=True)


def plainly_named(rows):
    """In lower case, without the titles that list several things or exceptions."""
    plain = (row for row in rows if _PLAIN.fullmatch(row["subject"]))
    return [row | {"subject": row["subject"].lower().replace("lpg", "LPG")} for row in plain]


def common_trades(rows):
    counts = (row for row in rows if "establishments" in row["measure"])
    common = {row["subject"] for row in counts if float(row["value"]) >= FEWEST_ESTABLISHMENTS}
    return plainly_named(row for row in rows if row["subject"] in common)


def raw_foods(rows):
    for row in rows:
        if food := re.fullmatch(r"([^,]+), raw", row["subject"]):
            measure = "medium" if row["measure"].startswith("mass of 1 medium") else row["measure"]
            one = re.sub(r"(?<=sh)es$|s$", "", re.sub("ies$", "y", food[1]))
            yield row | {"subject": one if measure == "medium" else food[1], "measure": measure}


def build(folder):
    """In order of trust, since the first table that has a figure gives it."""
    world_bank = read(folder, "worldbank")
    states = [row for row in read(folder, "us_states") if row["subject"] != "United States"]
    emissions = read(folder, "epa_emissions")
    grid = [row for row in emissions if row["subject"] == "United States"]
    factors = [row for row in emissions if row not in grid and row["unit"] != "kg/m^3"]
    yield from countries(world_bank, "World Bank")
    yield from countries(states, "US Census Bureau")
    factbook = read(folder, "factbook")
    urban_areas = [row for row in factbook if "urban area" in row["measure"]]
    others = [row for row in factbook if "urban area" not in row["measure"]]
    yield from countries(others, "CIA World Factbook")
    yield from tables(factbook, FEATURES, "CIA World Factbook", 1.05)
    yield from cities(read(folder, "geonames"), urban_areas, world_bank, states)
    yield from tables(grid + plainly_named(factors), EMISSIONS, "US EPA", 1.1)
    yield from tables(plainly_named(read(folder, "us_occupations")), OCCUPATIONS, "US BLS", 1.1)
    trades = common_trades(read(folder, "us_business"))
    yield from tables(trades, BUSINESSES, "US Census Bureau", 1.3)
    yield from tables(plainly_named(raw_foods(read(folder, "usda_foods"))), FOODS, "USDA", 1.2)


def main():
    built = [table for table in build(Path(sys.argv[1])) if table["figures"]]
    lines = (json.dumps(table, ensure_ascii=False, separators=(",", ":")) for table in built)
    text = re.sub(r"(?<=\d)\.0(?=,)", "", "\n".join(lines))
    TABLES.write_text(text + "\n", "utf-8")
    count = sum(len(years) for table in built for years in table["figures"].values())
    print(f"Wrote {count:,} figures in {len(built)} tables to {TABLES}.")


if __name__ == "__main__":
    main()
