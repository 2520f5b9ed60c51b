"""Every line of the almanac means what it says, and can be corrected."""

import re

import numpy as np
import pytest

from fermi_mcts import FermiError
from fermi_mcts._facts import find_fact
from fermi_mcts._facts.almanac import WORDS, Almanac, almanac, rows_of, word_keys
from fermi_mcts._facts.names import wording_of

UNITS_BY_OPENING = {
    "population of|share of|efficiency of": ["", "1/year"],
    "mass of an?": ["kg", "kg/L", "kg/m", "kg/m^2"],
    "volume of an?": ["L"],
    "(surface |floor )?area of an?": ["m^2"],
    "(height|width|depth|thickness|diameter|radius) of an?": ["m"],
    "(duration|lifetime) of an?": ["s"],
    "speed of an?": ["m/s", "bit/s", "1/s"],
    "power of an?": ["W"],
    "specific heat of": ["J/kg/K"],
}


@pytest.fixture(scope="module")
def entries():
    return almanac().entries()


def test_there_are_thirty_thousand_entries_each_with_a_spread(entries):
    assert len(entries) >= 30_000
    assert [e for e in entries if not (e.quantity.si > 0 and 1 < e.spread <= 10)] == []


@pytest.mark.parametrize(("opening", "units"), UNITS_BY_OPENING.items())
def test_values_are_of_the_kind_that_their_names_say(entries, opening, units):
    named = [e for e in entries if re.fullmatch(rf"({opening})( \w+){{1,3}}", e.names[0])]
    assert named
    assert [e for e in named if not any(map(e.quantity.fits, units))] == []


def test_no_share_of_a_whole_is_over_it(entries):
    shares = [e for e in entries if re.match("share of .* (that|who) ", e.names[0])]
    assert [e for e in shares if e.unit == "%" and e.value > 100] == []


def test_a_name_finds_its_own_entry(entries):
    for entry in entries[::23]:
        for name in entry.names:
            found = find_fact(name, entry.quantity.unit)
            assert found, name
            assert found.source != "almanac" or found.quantity.si == pytest.approx(
                entry.quantity.si, rel=0.5
            ), name


def test_the_index_has_the_words_of_the_names():
    """If this fails, run `python -m tools.almanac_index`."""
    keys, words = np.load(WORDS)
    rows, missing = rows_of(almanac().keys, keys)
    assert not len(missing)
    assert np.array_equal(words[rows][::3], word_keys(almanac().names[::3]))


def test_a_corrected_or_added_line_needs_no_new_index(tmp_path):
    lines = "# Mine\r\n\r\npeople per dentist: 1,234 ~2\r\nmass of a zorb | zorb weight: 90 kg \r\n"
    (tmp_path / "mine.txt").write_text(lines, "utf-8-sig")
    mine = Almanac(tmp_path)
    assert [e.value for e in mine.named(wording_of("people per dentist").words)] == [1234]
    assert mine.named(wording_of("the weight of a zorb").words)[0].value == 90


def test_a_line_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "mine.txt").write_text("mass of a zorb: heavy\n")
    with pytest.raises(FermiError, match="mass of a zorb: heavy"):
        Almanac(tmp_path).entries()
