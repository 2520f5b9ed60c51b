"""Follow-ups, from a scripted model that is held to each request's grammar."""

from datetime import date

import pytest
from pytest import approx
from scripted import ScriptedModel, cue

from fermi_mcts import InputError, NoAnswerError, calc, estimate, load
from fermi_mcts._api.follow_ups import sheet_to_follow
from fermi_mcts._default.changes import DONE, Change
from fermi_mcts._default.follow_up_grammar import next_change
from fermi_mcts._default.follow_up_writers import examples
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._models import Traits
from fermi_mcts._models.grammar import follows
from fermi_mcts._research.training import follow_ups
from fermi_mcts._sheet import breakdowns

FLEET = """# What does our fleet's fuel cost?
want: EUR/year
vans = 40 van
fuel per van = 3000 to 5000 L/van/year
diesel price in Spain = 1.5 EUR/L
tolls = 9000 EUR/year
answer = [vans] * [fuel per van] * [diesel price in Spain] + [tolls]
"""
PER_VAN = (3000 * 5000) ** 0.5
FUEL = 40 * PER_VAN * 1.5
TOTAL = FUEL + 9000
GUESSES = {"in France in EUR:": "2 EUR/L", "in Italy in EUR:": "1 EUR/L"}


def writing(*rows):
    """A row may be a list: what the model tries first, and then when it is asked again."""
    tries = [list(row) if isinstance(row, list) else [row] for row in (*rows, DONE)]

    def reply(request):
        if not request.grammar:
            return [text for end, text in GUESSES.items() if cue(request).endswith(end)] or [""]
        left = tries[request.prompt.lead.count("\n")]
        row = left.pop(0) if len(left) > 1 else left[0]
        return [row if follows(request.grammar, row) else ""]

    return ScriptedModel(reply)


def followed(sheet, request, *rows, facts=False):
    return estimate(request, earlier=calc(sheet), model=writing(*rows), facts=facts)


@pytest.mark.parametrize(
    ("text", "rows", "value", "change"),
    [
        ("what if we had 60?", ["set: vans = 60"], 1.5 * FUEL + 9000, "Changed: vans, from 40"),
        ("60, not 40", ["set: vans = 60 van"], 1.5 * FUEL + 9000, "Changed: vans, from 40"),
        ("monthly?", ["want: EUR/month"], TOTAL / 12, "The answer was €240,000 per year."),
        ("no tolls", ["drop: tolls"], FUEL, "Removed: tolls."),
        ("if diesel were free", ["drop: diesel price in Spain"], 9000, "Removed: vans."),
        ("tolls up 10%", ["adjust: tolls = [tolls] * (1 + 10%)"], FUEL + 9900, "Changed: tolls"),
        ("ten more vans", ["adjust: vans = [vans] + 10 van"], 1.25 * FUEL + 9000, "Changed: vans"),
        ("per van", ["want: EUR/van", "adjust: answer = [answer] / [vans]"], TOTAL / 40, "The ans"),
        (
            "and in France?",
            ["replace: diesel price in Spain -> diesel price in France"],
            FUEL / 1.5 * 2 + 9000,
            "Added: diesel price in France.",
        ),
        (
            "add €50 a van a month for tyres",
            [
                "add: tyres = 50 EUR/van/month",
                [
                    "adjust: answer = [answer] + [tyres]",
                    "adjust: answer = [answer] + [vans] * [tyres]",
                ],
            ],
            TOTAL + 24_000,
            "Added: tyres.",
        ),
        (
            "What would it be in 5 years if it grows 6% a year?",
            ["grow: answer by 6%/year for 5 year"],
            TOTAL * 1.06**5,
            "Added: growth.",
        ),
        (
            "tolls fall 1% a month from 2030 to 2032",
            ["grow: tolls by -1%/month from 2030 until 2032"],
            FUEL + 9000 * 0.99**24,
            "Changed: tolls",
        ),
        (
            "how long does €1 million last?",
            ["want: year", "add: budget = 1 million EUR", "adjust: answer = [budget] / [answer]"],
            1e6 / TOTAL,
            "Added: budget.",
        ),
    ],
)
def test_a_follow_up_changes_only_what_it_names(text, rows, value, change):
    found = followed(FLEET, text, *rows)
    assert (found.value, found.warnings) == (approx(value), ())
    assert any(each.startswith(change) for each in found.changes)
    assert found.question == f"What does our fleet's fuel cost? {text}"
    kept = [line for line in found.sheet.lines if line.name == "fuel per van"]
    assert kept in ([], [calc(FLEET).sheet.line("fuel per van")])


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("[sales] * (1 - [cut])", 200),
        ("[sales] - [sales] * [cut]", 200),
        ("[sales] * [cut]", 200),
        ("[sales] / (1 + [cut]) ^ 2 + [sales]", 400),
    ],
)
def test_a_share_that_is_dropped_leaves_the_whole(answer, value):
    sheet = f"sales = 200 USD\ncut = 10%\nanswer = {answer}"
    assert followed(sheet, "forget the cut", "drop: cut").value == approx(value)


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("min([bill], [cap])", 50),
        ("[fee] + min([bill], [cap])", 57),
        ("[fee] + max([fee], 9 * [cap], [bill])", 57),
    ],
)
def test_a_cap_that_is_dropped_leaves_what_it_capped(answer, value):
    sheet = f"bill = 50 EUR\ncap = 20 EUR\nfee = 7 EUR\nanswer = {answer}"
    assert followed(sheet, "with no cap", "drop: cap").value == approx(value)


def test_a_case_loses_only_the_lines_that_go_and_that_is_said():
    sheet = f"{FLEET}case dear: tolls = +10%\ncase dear: Vans = 50\ncase free: tolls = 0"
    found = followed(sheet, "no tolls", "drop: tolls")
    assert [(case.name, len(case.values)) for case in found.sheet.cases] == [("dear", 1)]
    assert {"Removed from case dear: tolls.", "Removed from case free: tolls."} < {*found.changes}


def test_a_case_for_one_member_outlasts_a_follow_up():
    sheet = (
        "each site: Cork, Sligo\nfee = 5 EUR\nseats[Cork] = 2\nseats[Sligo] = 3\n"
        "answer = sum([fee] * [seats])\ncase dear: fee[Cork] = 9 EUR"
    )
    found = followed(sheet, "Cork has 7", "set: seats[Cork] = 7")
    assert [case.values for case in found.sheet.cases] == [(("fee[Cork]", "9 EUR"),)]


def test_places_make_an_index_whose_unknowns_are_asked_by_their_own_names():
    rows = (
        "each: country = France, Spain, Italy -> sum",
        "vary: diesel price in Spain -> diesel price in [country]",
    )
    found = followed(FLEET, "for each of France, Spain and Italy", *rows)
    assert {e.name: e for e in breakdowns(found.computed)}["result"].values == approx(
        [FUEL / 1.5 * price + 9000 for price in (2, 1.5, 1)]
    )
    assert (found.value, found.unit) == (approx(3 * TOTAL), "EUR/year")
    assert found.sheet.line("diesel price in each country[Spain]").source == "user"
    assert found.changes[0] == "Now for each country: France, Spain, Italy."


SHOP = (
    "want: EUR/month\nmembers = 100 member\nfee = 30 EUR/member/month\nanswer = [members] * [fee]"
)
DAILY = """want: EUR
takings = 100 EUR/day
period = 1 week  # from question, supplied
answer = [takings] * [period]
"""
GROWN = sum(1.06**year for year in range(1, 6))
FIVE_YEARS = ("each: year = next 5 -> sum", "grow: answer by 6%/year")


@pytest.mark.parametrize(
    ("sheet", "rows", "value", "unit"),
    [
        (SHOP, FIVE_YEARS, 36_000 * GROWN, "EUR"),
        (SHOP, (FIVE_YEARS[0], "grow: members by 6%/year"), 36_000 * GROWN, "EUR"),
        ("want: kWh/day\nuse = 2 kW\nanswer = [use]", FIVE_YEARS, 2 * 8766 * GROWN, "kWh"),
        ("use = 2 kW\nanswer = [use]", FIVE_YEARS, 2 * 8766 * GROWN, "kWh"),
        ("use = 2 MW\nanswer = [use]", FIVE_YEARS, 2 * 8766 * GROWN, "MWh"),
        ("added = 2 MW/year\nanswer = [added]", FIVE_YEARS, 2 * GROWN, "MW"),
        (DAILY, FIVE_YEARS, 36_525 * GROWN, "EUR"),
        (SHOP, ("each: year = next 5 -> max", FIVE_YEARS[1]), 3000 * 1.06**5, "EUR/month"),
        (
            SHOP,
            (FIVE_YEARS[0], "grow: fee by 6%/month"),
            36_000 * sum(1.06 ** (12 * n) for n in range(1, 6)),
            "EUR",
        ),
    ],
)
def test_years_make_an_index_that_starts_next_year(sheet, rows, value, unit):
    found = followed(sheet, "over the next five years at 6%", *rows)
    assert (found.value, found.unit, found.warnings) == (approx(value), unit, ())
    assert found.sheet.indexes[0].members[0] == str(date.today().year + 1)


def test_a_sheet_that_varies_takes_a_second_index_and_changes_by_member():
    def then(earlier, request, *rows):
        return estimate(request, earlier=earlier, model=writing(*rows))

    rows = ("each: site = Cork, Sligo -> sum", "vary: members = 90 member, 10")
    sites = followed(SHOP, "Cork has 90 and Sligo 10", *rows)
    years = then(sites, "over the next five years at 6%", *FIVE_YEARS)
    assert years.value == approx(36_000 * GROWN)
    assert {e.name: e for e in breakdowns(years.computed)}["result"].values.shape == (2, 5)
    assert then(sites, "Sligo has 60", "set: members[Sligo] = 60").value == approx(4500)
    assert then(sites, "double it", "adjust: members = [members] * 2").value == approx(6000)
    dearer = then(sites, "Sligo pays 40", "set: fee[Sligo] = 40")
    assert dearer.value == approx(3100)
    assert dearer.changes[0].startswith("Changed: fee[Sligo], from €30")


def test_a_target_solves_for_an_input_through_later_changes():
    solved = followed(SHOP, "how many for €6,000?", "solve: members for 6000 EUR/month")
    assert solved.value == approx(200)
    dearer = estimate("at €40", earlier=solved, model=writing("set: fee = 40"))
    assert dearer.value == approx(150)
    plain = estimate("say 10", earlier=dearer, model=writing("set: members = 10"))
    assert (plain.value, plain.changes[0]) == (400, "It is no longer solved for members.")


def test_a_target_that_cannot_be_met_is_said_to():
    with pytest.raises(NoAnswerError, match="vans"):
        followed(FLEET, "how many for €5,000?", "solve: vans for 5000 EUR/year")


def test_a_bare_correction_keeps_its_thousands():
    sheet = "salary = 68 thousand USD\nanswer = [salary] * 2"
    found = followed(sheet, "86, not 68", "set: salary = 86 thousand USD")
    assert (found.value, found.warnings) == (172_000, ())


def test_another_currency_brings_its_exchange_rate():
    found = followed(FLEET, "in dollars", "want: USD/year", facts=True)
    rate = found.sheet.line("exchange rate from EUR to USD")
    assert (found.unit, rate.source) == ("USD/year", "reference")
    assert TOTAL < found.value < 1.4 * TOTAL


def test_a_number_that_no_row_holds_is_warned_of():
    found = followed(FLEET, "60 vans, and tolls of €7,000", "set: vans = 60")
    assert found.warnings == ("The change does not use your €7,000.",)


@pytest.mark.parametrize(
    ("before", "right", "wrong"),
    [
        ([], "set: vans = 45", "set: vans = 46"),
        ([], "adjust: vans = [vans] * 2", "set: vans = 2 x 40 van"),
        ([], "grow: vans by 9%/year for 2 year", "grow: vans by 45/year for 2 year"),
        ([], "drop: tolls", "drop: tyres"),
        ([], "no change", DONE),
        ([], "adjust: vans = [vans] * (1 - 1 / 3)", "adjust: vans = [vans] * 365"),
        (["set: vans = 45"], DONE, "set: vans = 9"),
        (["add: wash = 9 EUR/day"], "adjust: answer = [answer] + [wash]", DONE),
    ],
)
def test_the_grammar_holds_a_change_to_real_names_and_numbers(before, right, wrong):
    request = "45, €9 and 9%"
    change = Change.to(sheet_to_follow(calc(FLEET)), request, before)
    grammar = next_change(change, not before, numbers_of(request))
    assert follows(grammar, right)
    assert not follows(grammar, wrong)


@pytest.mark.parametrize(
    ("row", "message"),
    [("no change", "no change"), ("new question", "new question"), ("add: vans = ? van", "no ch")],
)
def test_a_reply_that_changes_nothing_is_said_to(row, message):
    with pytest.raises(NoAnswerError, match=message):
        followed(FLEET, "vans?", row)


def test_a_change_that_most_samples_refuse_is_not_made():
    def reply(request):
        return [DONE] if request.prompt.lead else ["no change", "no change", "drop: tolls"]

    with pytest.raises(NoAnswerError, match="no change"):
        estimate("why tolls?", earlier=calc(FLEET), model=ScriptedModel(reply))


def test_a_chat_model_writes_the_whole_reply():
    reply = "Sure:\n- **set: vans = 60**\n- drop: tolls\nadd: wash = 700 EUR/year\n"
    model = ScriptedModel(lambda request: [f"{reply}answer = answer + wash\ndone"])
    model.traits = Traits(remote=True)
    found = estimate("60 vans, no tolls, and washing", earlier=calc(FLEET), model=model)
    assert found.value == approx(1.5 * FUEL + 700)
    assert [found.sheet.line(name).source for name in ("vans", "wash")] == ["question", "model"]


@pytest.mark.parametrize("writes", ["sheets", "reasons"])
def test_only_an_adapter_that_learnt_follow_ups_does_without_examples(writes):
    model = writing("set: vans = 60")
    model.adapter, model.traits = "trained", Traits(adapter_writes=writes)
    estimate("60 vans", earlier=calc(FLEET), model=model)
    request = model.requests[0]
    assert request.adapted == (not request.prompt.examples) == (writes == "reasons")


def test_each_lesson_can_be_written_and_checks_out():
    for lesson in (*examples(), *follow_ups.lessons()[::10]):
        follow_ups.check(lesson)


def test_a_follow_up_needs_a_sheet_and_the_default_method():
    with pytest.raises(InputError, match="is an estimate"):
        estimate("per month", earlier="run.json", model=ScriptedModel())
    with pytest.raises(InputError, match="needs the method"):
        estimate("per month", earlier=calc(FLEET), method="cot", model=ScriptedModel())


def test_the_command_follows_up_a_run(fermi, tmp_path):
    calc(FLEET).save(run := tmp_path / "run.json")
    more, model = tmp_path / "more.json", writing("set: vans = 60")
    status, shown, _ = fermi("with 60 vans", "--from", run, "--save", more, model=model)
    assert status == 0
    assert "Changed: vans, from 40 vans to 60 vans." in shown
    assert load(more).value == approx(1.5 * FUEL + 9000)
