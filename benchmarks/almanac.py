"""How much of the almanac a folder of published figures can check, and which entries are off.

python -m benchmarks.almanac FOLDER

The folder holds gzipped CSV files with the columns subject, measure, value, unit, year and source.
"""

import csv
import gzip
import re
import sys
from contextlib import suppress
from pathlib import Path

from fermi_mcts import FermiError
from fermi_mcts._facts.almanac import almanac
from fermi_mcts._facts.lookup import in_almanac
from fermi_mcts._units import Quantity, parse_unit

TOLERANCE = 1.3
OLDEST = 2010
NAMES = {
    "population of the urban area": ["population of {}"],
    "total area": ["area of {}"],
    "land area": ["area of {}"],
    "surface area": ["area of {}"],
    "adult mass": ["mass of a {}", "mass of an adult {}"],
    "mean depth": ["depth of {}"],
    "elevation of summit": ["height of {}"],
    "food energy per mass": ["energy density of {}"],
    "energy content": ["energy density of {}"],
    "CO2 emitted per volume burned": ["CO2 emitted per litre of {}"],
    "CO2 emissions from energy per year": ["CO2 emitted in {} per year"],
    "distance from the Sun": ["distance from the Sun to {}"],
    "distance from the Earth": ["distance from the Earth to {}"],
    "number employed in the United States": ["{} in the United States"],
    "mean wage per year in the United States": [
        "salary of a {} per year",
        "annual pay of a {} in the United States",
    ],
    "longest recorded lifespan": ["maximum lifespan of a {}"],
    "gestation or incubation time": ["gestation of a {}", "pregnancy of a {}"],
    "number of establishments in the United States": ["{} in the United States"],
    "labor force": ["workers in {}"],
    "price of gasoline": ["price of gasoline in {}"],
}


def published(folder):
    """Each row's names and quantity. Of several years, the latest."""
    rows = {}
    for file in sorted(folder.glob("*.csv.gz")):
        with gzip.open(file, "rt", encoding="utf-8") as lines:
            for row in sorted(csv.DictReader(lines), key=lambda row: row["year"]):
                if row["measure"] == "density" or int(row["year"] or OLDEST) >= OLDEST:
                    rows[file.name, row["subject"], row["measure"]] = row
    for (_, subject, measure), row in rows.items():
        whole = re.sub(r" \(.*\)|, raw$", "", subject)
        subjects = {whole, whole.partition(",")[0] if measure.startswith("pop") else whole}
        if re.match(r"mass of 1 (?:medium|large|fruit|egg)\b", measure):
            measure = "adult mass"
        forms = NAMES.get(measure, [f"{measure} of {{}}"])
        with suppress(FermiError):
            unit = parse_unit(row["unit"].replace("people", "1") if row["unit"] != "people" else "")
            names = {form.format(each) for form in forms for each in subjects}
            yield names, Quantity(float(row["value"]), unit), f"{subject}: {row['source']}"


def main():
    checks = {}
    for names, quantity, source in published(Path(sys.argv[1])):
        for name in names:
            if quantity.si > 0 and (fact := in_almanac(name, quantity.unit)):
                checks.setdefault(fact.name, []).append((fact.quantity.si / quantity.si, source))
    off = 0
    for name, ratios in checks.items():
        # Sources differ in what they count, such as a city or its region: the nearest decides.
        ratio, source = min(ratios, key=lambda each: max(each[0], 1 / each[0]))
        if not 1 / TOLERANCE <= ratio <= TOLERANCE:
            off += 1
            print(f"{name} is {ratio:.2f} times {source}")
    total = len(almanac().entries())
    print(f"Checked {len(checks):,} of {total:,} entries ({len(checks) / total:.1%}). Off: {off}.")


if __name__ == "__main__":
    main()
