

TRADES = Path(__file__).with_name("trades.txt").read_text("utf-8").splitlines()


@pytest.mark.parametrize("row", [row for row in TRADES if " => " in row])
def test_a_trades_sheet_is_never_wrong(row):
    rows, key = row.split(" => ")
    with suppress(InputError) if key.endswith("or refuse") else nullcontext():
        assert calc(sheet(rows)).value == approx(eval(key.removesuffix("or refuse")), rel=1e-4)
