"""Lines that vary: their language, units, ranges, edits and tables."""

import itertools
import random
import re
import statistics

import numpy as np
import pytest

from fermi_mcts import InputError, calc, edit, load, uncertainty
from fermi_mcts._api.tables import tables
from fermi_mcts._cli.amendments import amended, is_amendment
from fermi_mcts._sheet import Index, Line, Sheet, breakdowns, member_name, read_sheet, write_sheet

SITES = "each site: Cork, Galway; "
YEARS = "each year: 2027 to 2029; "
MEMBERS = SITES + "m[Cork] = 900 member; m[Galway] = 600 member; "
FEES = MEMBERS + "fee = €2/member; "
GYMS = (
    YEARS + MEMBERS + "fee = €30/member/month; "
    "takings = [m] * [fee] * (1 + 10%) ^ ([year] - 2027); answer = sum([takings])"
)


def run(text, *values, **settings):
    return calc(text.replace("; ", "\n"), *values, guess=False, **settings)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        (MEMBERS + "answer = max([m]) - min([m], site) + mean([m])", 1050, ""),
        (MEMBERS + "answer = sum(max([m], 700 member))", 1600, ""),
        (MEMBERS + "answer = [M [ cork ]]", 900, ""),
        (MEMBERS + "share = [m] / sum([m]); answer = max([share])", 60, "percent"),
        (FEES + "fee[Cork] = [fee] + 50%; answer = sum([m] * [fee])", 3900, "EUR"),
        (SITES + "rent = €5; answer = sum([rent], site)", 10, "EUR"),
        (SITES + "r[Cork] = €2/month; r[Galway] = €12/year; answer = sum([r])", 3, "EUR/month"),
        (SITES + "r[Cork] = €2/month; r[Galway] = 0; answer = sum([r])", 2, "EUR/month"),
        (SITES + "n[Cork] = 0; n[Galway] = 200; answer = sum([n] + 15%)", 230, ""),
        (SITES + "t[Cork] = 10 °C; t[Galway] = 68 °F; answer = mean([t])", 15, "degC"),
        (SITES + "h[Cork] = 9am to 5pm; h[Galway] = 8 hour; answer = sum([h])", 16, "hour"),
        (MEMBERS + "t = 20 °C; t[Cork] = 10 °C; answer = sum([t] * [m]) / sum([m])", 14, "degC"),
        (GYMS, 45_000 * 12 * 3.31, "EUR"),
        (GYMS + " * 1 year", 45_000 * 12 * 3.31, "EUR"),
        (GYMS.replace("sum([takings])", "mean(sum([takings], site))"), 49_650, "EUR/month"),
        (GYMS.replace("sum([takings])", "sum([takings[2028]])"), 49_500, "EUR/month"),
        (YEARS + "answer = sum(€121 / (1 + 10%) ^ ([year] - 2027))", 331, "EUR"),
        (
            YEARS + "r = €1 * (1 + 1% a month) ^ ([year] - 2027); answer = [r[2028]]",
            1.01**12,
            "EUR",
        ),
        (YEARS + "each month: 1 to 12; answer = sum(€100/month, year, month)", 3600, "EUR"),
        (YEARS + "s = 1; s[2028] = [s] * 2; s[2029] = [s[2028]] * 2; answer = sum([s])", 7, ""),
        (SITES + YEARS + "x = 1; x[Cork] = 2; x[2028, Cork] = 9; answer = sum([x[Cork]])", 13, ""),
        ("each a: 1 to 2; each b: 1 to 3; x = 0; x[2, 3] = 5; x[a 1] = 1; y = sum([x])", 8, ""),
        (
            "each 店: 東京、大阪; 売上[東京] = 3万円; 売上［大阪］ = 2万円; 計 = sum([売上], 店)",
            5e4,
            "JPY",
        ),
    ],
)
def test_a_sheet_with_indexes_gives_its_figure(text, value, unit):
    found = run(text)
    assert (found.value, found.unit) == (pytest.approx(value), unit)
    assert read_sheet(write_sheet(found.sheet)) == found.sheet


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SITES + "m[Cork] = 9; answer = sum([m])", "no line 'm[Galway]'"),
        (SITES + "m[Cork] = 9; m[Galwy] = 1; x = sum([m])", "'Galwy' is no member of 'site'. Near"),
        (SITES + YEARS + "x[Cork] = 2; x[Galway, 2027] = 3; y = sum([x])", "'x[Galway, 2028]'"),
        ("m[Cork] = 9; answer = sum([m])", "'Cork' is a member of no index"),
        (
            MEMBERS + "answer = [m] * 2",
            "varies by site. End the sheet with `answer = sum([m] * 2)`",
        ),
        (MEMBERS + "answer = sum([m], sites)", "no index 'sites'. Nearest: 'site'"),
        (MEMBERS + "answer = sum([m], [site])", "any index without brackets"),
        (MEMBERS + "answer = m[Cork]", "Write [m[Cork]]"),
        (MEMBERS + "answer = [m[Cork]] * [site]", "[site] is no number"),
        (MEMBERS + "m[cork] = 3; answer = sum([m])", "Two lines have this name"),
        (SITES + "rent = €5; answer = sum([rent])", "sum([rent], site)"),
        (SITES + YEARS + "x = 1; x[Cork] = 2; x[2028] = 3; answer = sum([x])", "overlap"),
        ("each a: 1 to 2; each b: 1 to 3; x = 0; x[2] = 5; y = sum([x])", "'a 2' or 'b 2'"),
        (SITES + "r[Cork] = €2/month; r[Galway] = 15; y = sum([r])", "'r[Galway]' is a plain"),
        (SITES + "r[Cork] = €2; r[Galway] = £1; y = sum([r])", "exchange rate"),
        (SITES + "r[Cork] = 5%; r[Galway] = 7; y = mean([r])", "'r[Galway]' with % too"),
        (SITES + "n = 2; n[Galway] = 0; answer = sum(1 / [n])", "no value for Galway"),
        (SITES + "t = 10 °C; t[Cork] = 12 °C; answer = sum([t])", "adds temperatures"),
        (SITES + "a[Cork] = 9am; a[Galway] = 8am; y = sum(5pm - [a])", "time of day"),
        (SITES + "want: EUR/year; r = €2/month; r[Cork] = €1/month; y = sum([r]) * 12", "The 12"),
        ("want: EUR/year; " + GYMS, "A sum over time is an amount"),
        (YEARS + "year = 3; answer = [year]", "An index has this name"),
        ("each q: Q1 to Q4; answer = 1", "Only whole numbers"),
        ("each q: a, A; answer = 1", "twice"),
        ("each n: 1,000, 2,000; answer = 1", "write 1,000 without it"),
        ("each a: x; each b: x; each c: x; each d: x; answer = 1", "at most 3 indexes"),
        ("each a: 1 to 999999999; answer = 1", "5,000 members"),
        ("each a: 1 to 1000; each b: 1 to 1000; answer = 1", "200,000 cells"),
        ("each a: 1 to 400; each b: 1 to 400; x = [a] * [b]; y = sum([x] * 2)", "200,000 cells"),
    ],
)
def test_a_fault_is_refused_by_name(text, said):
    with pytest.raises(InputError, match=re.escape(said)):
        run(text)


@pytest.mark.parametrize(
    ("exception", "values", "answer"),
    [
        ("", {"m[cork]": 950}, 3100),
        ("", {"m": "+10%"}, 3300),
        ("", {"m": 5}, 20),
        ("", {"fee[Cork]": 3}, 3900),
        ("", {"fee[Cork]": "+50%"}, 3900),
        ("fee[Cork] = €5/member; ", {"fee": 4}, 6900),
        ("fee[Cork] = €5/member; ", {"fee": "+100%"}, 11_400),
        ("fee[Cork] = [fee] * 2; ", {"fee": "+100%"}, 9600),
    ],
)
def test_members_are_edited_alike_in_every_way(exception, values, answer, fermi, tmp_path):
    text = FEES + exception + "answer = sum([m] * [fee])"
    assert run(text, values).value == edit(run(text), values).value == pytest.approx(answer)
    [(name, value)] = values.items()
    typed = f"{name} = {value}"
    assert is_amendment(typed, run(text).sheet)
    assert calc(amended(run(text).sheet, typed)).value == pytest.approx(answer)
    (path := tmp_path / "a.fermi").write_text(
        f"{text}; case b: {typed}".replace("; ", "\n"), "utf-8"
    )
    assert f"b: €{answer:,}" in fermi("calc", path)[1]


def test_an_edit_may_not_change_what_a_sum_runs_over():
    with pytest.raises(InputError, match="over 'year' too"):
        run(YEARS + MEMBERS + "answer = sum([m])", {"m[Cork, 2028]": 0})


def test_another_formula_keeps_the_indexes():
    assert edit(run(GYMS), formula="sum([takings[Galway]])").value == pytest.approx(714_960)


def test_a_shared_range_does_not_average_out_as_members_own_do():
    own = "; ".join(f"cost[{n}] = normal(100, 10)" for n in range(1, 26))
    shared, apart = (
        run(f"each shop: 1 to 25; {lines}; answer = sum([cost], shop)").interval
        for lines in ("cost = normal(100, 10)", own)
    )
    assert shared.high - 2500 == pytest.approx(1.645 * 250, rel=0.01)
    assert apart.high - 2500 == pytest.approx(1.645 * 50, rel=0.03)


def test_each_member_has_its_share_of_the_uncertainty():
    found = run(SITES + "x[Cork] = 1000 ± 2; x[Galway] = 1000 ± 1; answer = sum([x])")
    shares = {each.name: each.share for each in uncertainty(found).influences}
    assert shares == pytest.approx({"x[Cork]": 0.8, "x[Galway]": 0.2}, abs=0.001)


def test_tables_have_the_totals_that_mean_something():
    found = run(GYMS.replace("takings =", "fee[Cork] = €40/member/month; takings ="))
    members, fee, takings = tables(found)
    assert members.rows == (("Cork", "900"), ("Galway", "600"), ("Total", "1,500"))
    assert (fee.title, fee.rows) == ("fee (EUR/member/month)", (("Cork", "40"), ("Galway", "30")))
    assert takings.header == ("year", "Cork", "Galway", "Total")
    assert takings.rows[0] == ("2027", "432,000", "216,000", "648,000")
    assert takings.rows[-1] == ("Total (EUR)", "1,429,920", "714,960", "2,144,880")


def test_a_table_has_cents_throughout_or_is_in_millions():
    [exact], [rough] = (
        tables(run(SITES + f"x[Cork] = {cork}; x[Galway] = €4M; answer = sum([x])"))
        for cork in ("€2.5", "€1M to €4M")
    )
    assert [cell for _, cell in exact.rows] == ["2.50", "4,000,000.00", "4,000,002.50"]
    assert (rough.title, [cell for _, cell in rough.rows]) == ("x (million EUR)", ["2", "4", "6"])


def test_each_member_of_a_third_index_has_a_table():
    text = SITES + YEARS + "each floor: 1 to 2; x = ([year] - 2026) * [floor]; x[Cork] = 0; "
    first, second = tables(run(text + "answer = sum([x])"))
    assert (first.title, second.title) == ("x, floor 1", "x, floor 2")
    assert second.rows[1] == ("Galway", "2", "4", "6", "12")


def test_a_count_has_no_total_over_time():
    [table] = tables(run(YEARS + "staff = 5 person * ([year] - 2026); answer = max([staff])"))
    assert not table.has_totals


def test_a_total_has_the_range_of_the_answer():
    found = run(GYMS.replace("€30", "€25 to €35").replace("600", "500 to 700"))
    ends = {e.name: e for e in breakdowns(found.computed)}["takings"].total().ends()
    assert ends == pytest.approx((found.interval.low, found.interval.high))


def test_the_terminal_shows_every_cell_of_a_wide_table_within_its_width(fermi, tmp_path):
    text = "each a: 1 to 12\neach b: 101 to 112\nx = €1 * [a] * 1000 + €1 * [b]\nanswer = sum([x])"
    (path := tmp_path / "a.fermi").write_text(text, "utf-8")
    out = fermi("calc", path)[1]
    assert max(map(len, out.splitlines())) <= 80
    assert {f"{a},{b}" for a in range(1, 13) for b in range(101, 113)} <= set(out.split())


def test_a_saved_run_and_its_sheet_read_back(fermi, tmp_path):
    found = run(GYMS.replace("600", "500 to 700") + "; case busy: m[Cork] = +10%")
    found.save(saved := tmp_path / "run.json")
    assert load(saved) == found
    assert fermi("export", saved, sheet := tmp_path / "gyms.fermi")[0] == 0
    assert calc(sheet.read_text("utf-8")) == found


@pytest.mark.parametrize(
    "text", ["a, b", "[x]", "1 to 5", "#1 = *", "", "12-15", "007", "é:\x1b[2J"]
)
def test_any_text_can_be_made_a_member_that_reads_back(text):
    member = member_name(text)
    lines = (Line(name=f"x[{member}]", text="3"), Line(name="answer", text="sum([x])"))
    sheet = Sheet(indexes=(Index(name="kind", members=(member,)),), lines=lines)
    assert read_sheet(write_sheet(sheet)) == sheet
    assert calc(sheet).value == 3


class RandomSheet:
    """A sheet with indexes, and the same one written out with a plain line for each cell."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.indexes = {
            name: [f"{name}{n}" for n in range(chance.randint(1, 4))]
            for name in "abc"[: chance.randint(1, 3)]
        }
        self.rows = [f"each {name}: {', '.join(each)}" for name, each in self.indexes.items()]
        self.plain, self.over = [], {}
        for n in range(4):
            self.add_input(f"x{n}")
        for n in range(6):
            self.add_step(f"y{n}")
        text, _, cell = self.reduced(self.named("y5"), "sum", self.indexes)
        self.rows.append(f"answer = {text}")
        self.plain.append(f"answer = {cell({})}")

    def cells(self, over):
        names = sorted(over)
        members = itertools.product(*(self.indexes[name] for name in names))
        return [dict(zip(names, each, strict=True)) for each in members]

    def some_indexes(self):
        return set(
            self.chance.sample(list(self.indexes), self.chance.randint(0, len(self.indexes)))
        )

    def add_input(self, name):
        self.over[name] = self.some_indexes()
        for cell in self.cells(self.over[name]):
            low = self.chance.randint(20, 90)
            value = self.chance.choice([f"{low}", f"{low} to {low + self.chance.randint(1, 40)}"])
            members = self.chance.sample(list(cell.values()), len(cell))
            self.rows.append(f"{name}[{', '.join(members)}] = {value}".replace("[]", ""))
            self.plain.append(f"{self.named(name)[2](cell)} = {value}")

    def add_step(self, name):
        text, over, cell = self.formula(2)
        self.over[name] = over
        self.rows.append(f"{name} = {text}")
        self.plain += [f"{self.named(name)[2](e)} = {cell(e)}" for e in self.cells(over)]

    def named(self, name, picked=None):
        """As each of these does: the formula, its indexes, and its plain form for a cell."""
        picked, over = picked or {}, self.over[name]
        text = f"[{name}[{', '.join(picked.values())}]]".replace("[]", "")

        def cell(at):
            return f"[{' '.join([name, *((at | picked)[each] for each in sorted(over))])}]"

        return text, over - picked.keys(), cell

    def reduced(self, part, function, names):
        text, over, inner = part

        def cell(at):
            terms = [inner(at | each) for each in self.cells(names)]
            if function in ("min", "max"):
                return f"{function}({', '.join(terms + terms[:1])})"
            return f"(({' + '.join(terms)}) / {len(terms) if function == 'mean' else 1})"

        return f"{function}({text}, {', '.join(names)})", over - set(names), cell

    def formula(self, depth):
        chance = self.chance
        if not depth:
            picked = chance.choice(self.cells(self.some_indexes())) if chance.random() < 0.3 else {}
            return self.named(chance.choice(list(self.over)), picked)
        if chance.random() < 0.3 and (names := sorted(self.some_indexes())):
            function = chance.choice(["sum", "mean", "min", "max"])
            return self.reduced(self.formula(depth - 1), function, names)
        (a, over, one), (b, more, other) = self.formula(depth - 1), self.formula(0)
        form = chance.choice(["({} + {})", "({} / {})", "sqrt({} * {})", "max({}, {})"])
        return form.format(a, b), over | more, lambda at: form.format(one(at), other(at))


@pytest.mark.parametrize("seed", range(40))
def test_a_sheet_with_indexes_is_the_same_as_when_it_is_written_out(seed):
    sheet = RandomSheet(seed)
    short, long = calc("\n".join(sheet.rows)), calc("\n".join(sheet.plain))
    assert read_sheet(write_sheet(short.sheet)) == short.sheet
    assert short.computed.answer.value == pytest.approx(long.computed.answer.value)
    width = long.interval.high - long.interval.low
    ends = [(each.interval.low, each.interval.high) for each in (short, long)]
    assert ends[0] == pytest.approx(ends[1], abs=0.04 * width + 1e-9 * long.value)
    shares = [
        sorted(e.share for e in uncertainty(each).influences if e.share > 0.01)
        for each in (short, long)
    ]
    assert shares[0] == pytest.approx(shares[1], abs=1e-6)


def test_draws_in_batches_are_those_taken_at_once():
    """So many cells take several batches, and a shared range makes the total easy to foresee."""
    found = run("each a: 1 to 60; each b: 1 to 50; k = 2 to 8; answer = sum([a] * [b] * [k])")
    total = np.arange(1, 61).sum() * np.arange(1, 51).sum()
    ends = (found.interval.low, found.value, found.interval.high)
    assert ends == pytest.approx(
        [total * k for k in (2, statistics.geometric_mean([2, 8]), 8)], 1e-3
    )


def test_a_member_s_line_that_divides_by_zero_is_refused():
    sheet = "each s: A, B\nx[A] = 0\nx[B] = 1\ny[A] = 1 / [x]\ny[B] = 1\nanswer = sum([y])"
    with pytest.raises(InputError, match=r"In 'y\[A\]': .* no finite"):
        calc(sheet)
