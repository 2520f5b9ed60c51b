"""Random sheets, which must compute or be refused: python tests/sheet/fuzzing.py SECONDS [SEED]"""

import random
import sys
import time
import warnings
from contextlib import suppress

from fermi_mcts import InputError, calc, edit, uncertainty
from fermi_mcts._api import parse_run
from fermi_mcts._api import summary as _summary
from fermi_mcts._api import working as _working
from fermi_mcts._api.remarks import remarks
from fermi_mcts._sheet import read_sheet, write_sheet
from fermi_mcts._units.characters import words
from fermi_mcts._units.vocabulary import FREQUENCIES, JAPANESE, NAMES, SHORTHAND, SYMBOLS

SLOWEST = 5.0
NUMBERS = words("""
    0 1 2 3 12 60 100 365 2030 0.5 .7 1,200 1.2e9 1e-300 1e308 -4 3k 2.7M 1/2 10^6 ３ 1億 2万 3割
    half two million $5 €1.70 £85k 15% 120% -40 5'11" 3×10⁸
""")
THINGS = words('person van users "rps" each working CO2e active of leaves head 人 milion')
UNITS = [*SYMBOLS, *NAMES, *JAPANESE, *SHORTHAND, *FREQUENCIES]
COMMON = words("kg L km day hour year USD EUR kWh °C °F K % m² 100km")
JOINTS = [" + ", " - ", " * ", " / ", "^", " to ", " ± ", "-", " x ", ", at least ", " ", " in "]
FUNCTIONS = words("min max ceil log sqrt exp abs clamp normal lognormal uniform beta triangular")
NOISE = '[]()#=:?"\\/*^,.;->\x00\x1b\u202e\ufeff\n\t é²'


def unit(rng):
    text = rng.choice(rng.choice([COMMON, COMMON, THINGS, UNITS]))
    joint = rng.choice(["/", "/", " per ", " a ", " ", "*"])
    return text + joint + unit(rng) if rng.random() < 0.45 else text


def value(rng, names, depth=0):
    kind = rng.random() + depth / 6
    if kind < 0.3:
        return value(rng, names, depth + 1) + rng.choice(JOINTS) + value(rng, names, depth + 1)
    if kind < 0.42:
        parts = ", ".join(value(rng, names, depth + 3) for _ in range(rng.randint(1, 3)))
        return f"{rng.choice([*FUNCTIONS, ''])}({parts})"
    if names and rng.random() < 0.5:
        return f"[{rng.choice(names)}]"
    return rng.choice(NUMBERS) + (f" {unit(rng)}" if rng.random() < 0.5 else "")


def sheet(rng):
    names = rng.sample(["a", "share of b", "temperature rise", "days", "人口"], rng.randint(0, 3))
    rows = [f"{name} = {value(rng, names[:n])}" for n, name in enumerate([*names, "answer"])]
    extras = [f"want: {unit(rng)}", f"above: {value(rng, [])}", f"case low: a = {value(rng, [])}"]
    text = "\n".join([*(each for each in extras if rng.random() < 0.08), *rows])
    while rng.random() < 0.2:
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice(NOISE) + text[place + rng.randint(0, 1) :]
    return text


def computes(text, rng):
    """Whether it does. Any fault but a refusal is raised."""
    try:
        if read_sheet(text).unknowns:
            return False
        found = calc(text)
    except InputError:
        return False
    assert _working.arithmetic(found)[-1].name == _summary.figure(found)
    _summary.range_text(found), remarks(found), _summary.cases(found), uncertainty(found)
    assert calc(write_sheet(found.sheet)).value == found.value
    assert parse_run(found.model_dump_json().encode(), "the run").value == found.value
    with suppress(InputError):
        edit(found, {found.sheet.lines[0].name: value(rng, [])})
    return True


def main(seconds, seed=0):
    warnings.simplefilter("error")
    rng, count, computed, faults = random.Random(seed), 0, 0, 0
    while time.process_time() < seconds:
        text, started = sheet(rng), time.process_time()
        count += 1
        try:
            computed += computes(text, rng)
            assert time.process_time() - started < SLOWEST, "it hangs"
        except Exception as error:
            faults += 1
            print(f"{text!r}: {error!r}", flush=True)
    print(f"{count:,} sheets, {computed:,} computed, {faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
