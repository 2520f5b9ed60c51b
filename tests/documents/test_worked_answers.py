"""Answers that code works out from the files, and the questions that it leaves to the model."""

import json

import pytest
from scripted import ScriptedModel

from fermi_mcts import NoAnswerError, estimate
from fermi_mcts._api.remarks import remarks
from fermi_mcts._documents import index_of
from fermi_mcts._facts.knowledge import Knowledge
from fermi_mcts._search.calibration import SHIPPED

FILES = {
    "fleet.csv": "vehicle,count,annual km,l per 100km,fuel\nvan,10,20000,9,diesel\n",
    "budget.csv": "Budget (€ thousands)\nline,2024,2025\nRent,60,63\nSalaries,400,420\n",
    "rooms.csv": "room,children,staff\nBabies,12,4\nToddlers,20,5\n",
    "notes.md": "We are open 50 weeks a year.\n\nWe use 35 kg of coffee a week.\n\n"
    "Coffee costs €18 per kg.\n\nDiesel emits 2.5 kg CO2 per litre.\n\n"
    "The Ghent shop has 48 seats.\n\nThe Bruges shop has 30 seats.\n",
    "world.csv": "subject,measure,value,unit,year\n"
    "Ruritania,population,2000000,people,2025\nRuritania,population,900000,people,1960\n"
    "Ruritania,doctors per person,0.003,,2024\nRuritania,land area,500,km^2,2024\n"
    "Ruritania,share of population using the internet,50,%,2024\n"
    "Syldavia,population,500000,people,2025\nSyldavia,land area,100,km^2,2024\n",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def asked(question, docs, **settings):
    return estimate(question, model=ScriptedModel({}), docs=docs, **settings)


@pytest.mark.parametrize(
    ("question", "value", "unit"),
    [
        ("How many tonnes of CO2 do our vans emit per year?", 45, "tonne"),
        ("How many litres of diesel do our vans burn in five years?", 90_000, "L"),
        ("How much do we spend on coffee per week?", 630, "EUR"),
        ("How much do we spend on coffee in a year?", 31_500, "EUR"),
        ("How many seats do we have in total?", 78, ""),
        ("How many children per member of staff do we have in Toddlers?", 4, ""),
        ("By how much did our rent rise from 2024 to 2025?", 3000, "EUR"),
        ("By what percentage did our salaries grow from 2024 to 2025?", 5, "percent"),
        ("How much is our rent if it rises by 10%?", 69_300, "EUR"),
        ("How many doctors work in Ruritania?", 6000, ""),
        ("How many people in Ruritania use the internet?", 1e6, ""),
        ("How many people live in Ruritania and Syldavia combined?", 2.5e6, ""),
        ("How many more people live in Ruritania than in Syldavia?", 1.5e6, ""),
        ("How many times would Syldavia fit into Ruritania?", 5, ""),
    ],
)
def test_the_files_answer_and_every_figure_is_cited(files, question, value, unit):
    result = asked(question, files)
    assert (result.value, result.unit) == (pytest.approx(value), unit)
    assert {each.source for each in result.factors} <= {"document", "question"}
    assert all(each.citation for each in result.factors if each.source == "document")
    assert result.usage.requests == 0
    assert any("check that each is the one meant" in each for each in remarks(result))


@pytest.mark.parametrize(
    "question",
    [
        "How many forklifts do we have?",
        "How many kg of coffee do we roast a week?",
        "How much do we spend on insurance per year?",
        "How many kg of tea do we use a week?",
        "How many seats does our Antwerp shop have?",
        "How much was our rent in 2019?",
        "How many doctors work in Syldavia?",
        "How many people visit Ruritania?",
        "How many dogs live in Ruritania?",
        "How many people in Ruritania live without the internet?",
        "On average how many weeks do we book for a filling?",
    ],
)
def test_a_near_miss_is_left_to_the_model(files, question):
    with pytest.raises(NoAnswerError):
        asked(question, files)


def test_a_part_that_the_files_have_is_not_left_out(tmp_path):
    (tmp_path / "a.md").write_text("Rent is 1,780 euro a month.\n", encoding="utf-8")
    (tmp_path / "b.csv").write_text("month,electricity billed (EUR)\nApril,600\nMay,520\n")
    with pytest.raises(NoAnswerError):
        asked("What did rent and electricity cost us together in May, in euros?", tmp_path)


def test_a_second_reading_is_shown_and_widens_the_range(tmp_path):
    (tmp_path / "a.md").write_text("Our hall has 48 seats.\n\nOur terrace has 30 seats.\n")
    result = asked("How many seats do we have?", tmp_path)
    assert (result.interval.low, result.interval.high) == pytest.approx((30, 48))
    assert any("can also be read as" in each for each in result.warnings)


def test_the_shipped_calibration_is_not_for_these_answers(files):
    model = ScriptedModel({})
    model.name = json.loads(SHIPPED.read_text())["scope"]["model"]
    model.adapter = json.loads(SHIPPED.read_text())["scope"]["adapter"]
    result = estimate("How many doctors work in Ruritania?", model=model, docs=files)
    assert (result.interval.low, result.interval.high) == pytest.approx((6000, 6000))


def test_a_fleets_total_is_no_figure_for_one_van(files):
    knowledge = Knowledge.of("How much diesel do our vans use?", docs=[files], facts=False)
    assert knowledge.find("diesel used by vans per year", "L/year").quantity.value == 18_000
    assert knowledge.find("diesel used by a van per year", "L/year") is None


def test_the_depots_questions(shared_data):
    for line in (shared_data / "files" / "depot.jsonl").read_text().splitlines():
        if (key := json.loads(line))["answer"]:
            result = asked(key["question"], shared_data / "files" / "depot")
            assert result.value == pytest.approx(key["answer"], rel=0.01)


def test_a_total_says_that_it_leaves_out_a_blank(tmp_path):
    (tmp_path / "a.csv").write_text("site,gas (kWh)\nYork,10\nHull,n/a\nLeeds,5\n")
    result = asked("How many kWh of gas do we use in total?", tmp_path)
    assert result.value == 15
    assert any("leaves out rows that have no figure: 1" in each for each in result.warnings)


def test_thousands_beside_decimal_commas_are_asked_about(tmp_path):
    (tmp_path / "a.csv").write_text("item;sold;price (EUR)\ntea;1,400;2,20\nbun;900;1,90\n")
    [notice] = index_of([tmp_path]).notices
    assert "does 1,400 have decimals or thousands?" in notice


@pytest.mark.parametrize(
    ("text", "question", "value"),
    [
        (
            "We own 50 crates; 30 of them are out with shops.\n\nThe deposit is €4 per crate.",
            "How many euros of deposits do we hold on the crates that are out with shops?",
            120,
        ),
        (
            "|item|quantity (kg)|price (€/kg)|\n|rye|10|1|\n|rye|1|3|",
            "How much did we spend on rye?",
            13,
        ),
        (
            "|date|gas (kWh)|\n|2026-03-02|1|\n|2026-03-06|2|\n|2026-03-09|4|",
            "How many kWh of gas did we use in the week of 2 March?",
            3,
        ),
        ("Our rent is £900 a month.", "What rent do we pay a month, in pounds?", 900),
        ("Our rent went from 800 to 900 euro a month.", "What rent do we pay a month?", 900),
        ("Our rent fell from €900 to €800 a month.", "What rent do we pay a month?", 800),
    ],
)
def test_a_figure_near_the_right_one_is_not_taken(tmp_path, text, question, value):
    (tmp_path / "a.md").write_text(text, encoding="utf-8")
    assert asked(question, tmp_path).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("question", "replies", "value"),
    [
        ("What did the trips to Leeds come to, in km?", ["[total distance, Leeds]"], 30),
        (
            "What did the trips to Leeds come to, in km?",
            ["[total distance, Leeds]", "several"],
            None,
        ),
        ("What did the trips to Leeds come to, in kg?", ["[total distance, Leeds]"], None),
        (
            "What did the trips to Leeds come to, bar a 4 km detour, in km?",
            ["[total distance, Leeds]"],
            None,
        ),
    ],
)
def test_the_model_may_choose_one_figure_that_fits(tmp_path, question, replies, value):
    (tmp_path / "a.csv").write_text("town,distance (km)\nLeeds,10\nYork,7\nLeeds,20\n")

    def reply(request):
        is_choosing = "[total distance, Leeds]" in (request.grammar or "")
        return [f"answer = {each}" for each in replies] if is_choosing else ["5"]

    model = ScriptedModel(reply)
    result = estimate(question, model=model, docs=tmp_path, facts=False)
    cited = [each.value for each in result.factors if each.citation]
    assert cited == ([value] if value else [])
    assert model.requests and not any(
        "Known:" in x.prompt.text for x in model.requests if x.adapted
    )


def test_a_guess_names_the_nearest_figures_of_the_files(files):
    model = ScriptedModel({"A:": ["9 kg"]})
    result = estimate("How many kg of coffee do we roast a week?", model=model, docs=files)
    assert any("35 kg per week in notes.md:3" in each for each in result.hints)
    assert "35 kg" not in result.model_dump_json()


def test_a_cost_is_no_answer_to_what_a_change_would_save(tmp_path):
    note = "# Tariffs and drives\n\nElectricity standing charge: £12.50 per day\n"
    (tmp_path / "note.md").write_text(note, encoding="utf-8")
    question = "How much would drives save per year in electricity cost, in GBP?"
    with pytest.raises(NoAnswerError):
        asked(question, tmp_path)
    saving = "\nElectricity saving: £3 per day\n"
    (tmp_path / "note.md").write_text(note + saving, encoding="utf-8")
    assert asked(question, tmp_path).value == pytest.approx(3 * 365.25)
