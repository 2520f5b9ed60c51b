"""What a question asks for, and in which language."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fermi_mcts._language.hints import detect_language
from fermi_mcts._language.mentions import find_quantities
from fermi_mcts._language.questions import Wanted, wanted_unit
from fermi_mcts._units import Quantity, dimension_of, literals, parse_value


@pytest.mark.parametrize(
    ("question", "unit"),
    [
        ("How far is the Moon in km?", "km"),
        ("How many square metres of carpet cover a stadium?", "m**2"),
        ("How old is the Sphinx, in centuries?", "century"),
        ("What is the area of a stamp [m2]?", "m**2"),
        ("Mass of a cloud (kg)", "kg"),
        ("How wide is a hair in Planck lengths?", "planck_length"),
        ("In milliseconds, how long is a blink?", "ms"),
        ("How heavy is a bus? Answer in ounces.", "oz"),
        ("What percentage of people own a cat?", "percent"),
        ("A wall takes 900 hours. How many working days for 3 masons?", "day"),
        ("How many translator-hours does a novel need?", "hour"),
        ("Estimate the tonnes of gravel under a runway.", "tonne"),
        ("If a tap drips 2 mL a minute, how many litres fill a bath?", "L"),
        ("What does a wedding cost, in pounds?", "GBP"),
        ("How much are we still owed, in pounds?", "GBP"),
        ("How many pounds did we spend on advertising?", "GBP"),
        ("Gas is £0.07 per kWh. How many pounds do we save?", "GBP"),
        ("How many pounds of flour can we buy for £20?", "lb"),
        ("How fast does a snail move in km/h?", "km/hour"),
        ("How many metres per second does a sneeze travel?", "m/s"),
        ("How many Mbit/s does a school need?", "Mbit/s"),
        ("What is the flow of the Rhine in litres per minute?", "L/minute"),
        ("How many sick days should a firm plan for?", "day"),
        ("How many tonnes of TNT match a lightning bolt?", "tonne"),
        ("What is the energy of a quake, in tons of TNT?", "ton_TNT"),
        ("Water used by a hotel per day (L/day)", "L/day"),
        ("How many seconds are in a year?", "s"),
        ("お風呂の水は何リットルですか？", "L"),
        ("新幹線は時速何キロですか？", "km/hour"),
    ],
)
def test_named_units(question: str, unit: str) -> None:
    assert wanted_unit(question) == Wanted(unit, named=True, period=None)


@pytest.mark.parametrize(
    ("question", "unit"),
    [
        ("How many cups of coffee fill a bath?", ""),
        ("How many grains of salt are in a 5 kg sack?", ""),
        ("How many gallon jugs fit in a van?", ""),
        ("How many second graders live in Ohio?", ""),
        ("How many trees grow in yards?", ""),
        ("How many nurses are needed for 9,000 visits a year?", ""),
        ("Number of bridges in Venice", ""),
        ("What fraction of land is desert?", ""),
        ("Hairs on a dog [#]", ""),
        ("How heavy is a whale, in cricket balls?", ""),
        ("How tall is Everest in units of giraffes?", ""),
        ("How much does a cloud weigh?", "kg"),
        ("How far can a cyclist ride in 3 hours?", "m"),
        ("How long does it take to walk to Rome?", "s"),
        ("How fast is a falcon?", "m/s"),
        ("How much would it cost to paint a bridge?", "USD"),
        ("Tiles are €4 each. How much would it cost to tile a pool?", "EUR"),
        ("What is the volume of a lake?", "m**3"),
        ("What is the total surface area of a lung?", "m**2"),
        ("How much water is in a cloud?", None),
        ("How long is a piece of string?", None),
        ("What is the energy bill of a school?", None),
        ("", None),
        ("大阪に信号は何台ありますか？", ""),
    ],
)
def test_implied_dimensions(question: str, unit: str | None) -> None:
    assert wanted_unit(question) == Wanted(unit, named=False, period=None)


@pytest.mark.parametrize(
    ("question", "unit", "period"),
    [
        ("How many litres a day does a cow drink?", "L", "day"),
        ("How many hours per week do nurses work?", "hour", "week"),
        ("How many pizzas does Rome eat in a typical year?", "", "year"),
        ("Each week, how many parcels reach Oslo?", "", "week"),
        ("What is the annual revenue of a cinema?", "USD", "year"),
        ("How much rubbish does Paris make daily?", None, "day"),
        ("A shop sells 40 cakes a day. How many kg of sugar does it use a month?", "kg", "month"),
        ("If a hen lays 5 eggs a week, how many does it lay per year?", "", "year"),
        ("1年間に捨てられる傘は何本ですか？", "", "year"),
    ],
)
def test_periods(question: str, unit: str | None, period: str) -> None:
    wanted = wanted_unit(question)
    assert (wanted.unit, wanted.period) == (unit, Quantity(1, period))


PIECES = ["how many ", "what ", "in ", "km", "m^12", "/", " per ", "day", "a ", "5 ", "[", "]", "?"]
PIECES += [", ", "if ", "何", "キロ", "時速", "every ", "%", "m", "·", "the ", ". ", "ſ", "daıly"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=40))
def test_any_question_gives_a_usable_unit_or_none(question: str) -> None:
    wanted = wanted_unit(question)
    dimension_of(wanted.unit or "")
    assert wanted.unit or not wanted.named


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("How many piano tuners work in Chicago?", "en"),
        ("How many people live in 東京?", "en"),
        ("Cafés in Los Angeles", "en"),
        ("42", "en"),
        ("", "en"),
        ("Googleの社員は何人ですか？", "ja"),
        ("日本人口", "ja"),
        ("北京有多少人？", "other"),
        ("Сколько людей в Москве?", "other"),
        ("¿Cuántos coches hay en Madrid?", "other"),
        ("Wie viele Autos gibt es in Berlin?", "other"),
        ("Combien de cafés y a-t-il à Paris ?", "other"),
    ],
)
def test_detect_language(text: str, language: str) -> None:
    assert detect_language(text) == language


@pytest.mark.parametrize(
    ("sign", "name", "code"),
    [("₦", "naira", "NGN"), ("฿", "baht", "THB"), ("₪", "shekels", "ILS"), ("€", "euros", "EUR")],
)
def test_a_currency_is_read_from_its_sign_and_its_name(sign: str, name: str, code: str) -> None:
    [price] = find_quantities(f"Outfits are {sign}28k each.")
    [typed] = literals(parse_value(f"{sign}28,000"))
    assert price.quantity == typed.quantity == Quantity(28_000, code)
    assert wanted_unit(f"What is the balance in {name}?").unit == code
