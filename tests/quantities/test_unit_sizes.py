"""After changing the vocabulary, run `python tests/quantities/test_unit_sizes.py`."""

import json

from pytest import approx

from fermi_mcts._units.registry import SIZES, pint_size
from fermi_mcts._units.vocabulary import CURRENCIES, JAPANESE, NAMES, OWN_SIZES, SYMBOLS


def from_pint():
    named = {symbol for each in (SYMBOLS | NAMES | JAPANESE).values() for symbol, _ in each}
    return {symbol: pint_size(symbol) for symbol in sorted(named - CURRENCIES - set(OWN_SIZES))}


def test_the_stored_sizes_are_pints():
    # Constants that were measured, such as Planck's length, move a little between versions.
    sizes = {key: [approx(size, 1e-6, 0), powers] for key, (size, powers) in from_pint().items()}
    assert json.loads(SIZES.read_bytes()) == sizes


if __name__ == "__main__":
    rows = (f"{json.dumps(symbol)}: {json.dumps(size)}" for symbol, size in from_pint().items())
    SIZES.write_text("{\n" + ",\n".join(rows) + "\n}\n")
