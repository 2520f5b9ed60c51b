"""The units that people write, and their canonical symbols.

The list is curated because Pint's own guessing reads "cats" as a pressure and "pins" as a length.
Pint still supplies the size and dimension of every symbol.
"""

import re
from collections.abc import Iterator

from fermi_mcts._units.characters import words
from fermi_mcts._units.dimensions import Powers

# A decade is `decayear`, since Pint's `decade` is a logarithmic ratio.
# canonical | symbols, case-sensitive | names, singular | Japanese, the printed form first
_UNITS = """
m | m | metre, meter | メートル
km | km Km KM kms ㎞ | | キロメートル
cm | cm cms ㎝ | | センチメートル センチ
mm | mm ㎜ | | ミリメートル
um | | micron | マイクロメートル ミクロン
nm | | | ナノメートル
picometer | pm | picometre, picometer |
angstrom | Å | angstrom, ångström | オングストローム
inch | in | inch | インチ
ft | ft | foot, feet | フィート
yard | yd yds | yard | ヤード
mile | mi | mile, statute mile | マイル
nautical_mile | nmi | nautical mile | 海里
furlong | | furlong |
fathom | | fathom |
au | au AU | astronomical unit | 天文単位
light_year | ly | light year, lightyear | 光年
parsec | | parsec | パーセク
planck_length | | planck length |
hectare | ha | hectare | ヘクタール
acre | ac | acre | エーカー
m**2 | sqm ㎡ | | 平米
km**2 | sqkm ㎢ | | 平方キロメートル 平方キロ
ft**2 | sqft SF | |
m**3 | ㎥ cbm CBM | | 立米
cm**3 | cc | |
L | L l ℓ | litre, liter | リットル
mL | ml ㎖ | | ミリリットル
kL | kl | | キロリットル
cL | cl | |
dL | dl | |
hL | hl HL | |
uL | ul µl mcL mcl | |
gallon | gal | gallon, us gallon | ガロン
imperial_gallon | | imperial gallon, uk gallon |
quart | qt | quart |
pint | | pint, us pint |
imperial_pint | | imperial pint, uk pint |
cup | | cup, us cup |
fluid_ounce | floz | fluid ounce, fl oz |
tablespoon | tbsp | tablespoon |
teaspoon | tsp | teaspoon |
oil_barrel | bbl | barrel, oil barrel | バレル
bushel | bu | bushel |
g | g | gram, gramme | グラム
kg | kgs Kg KG ㎏ | kilo | キログラム
mg | ㎎ | | ミリグラム
ug | mcg | | マイクログラム
hundredweight | cwt | hundredweight |
tonne | t | tonne, ton, metric ton, metric tonne | トン
kilotonne | kt | kilotonne, kiloton |
megatonne | Mt | megatonne, megaton |
gigatonne | Gt | gigatonne, gigaton |
short_ton | | short ton, us ton, us short ton |
long_ton | | long ton, imperial ton |
lb | lb lbs | pound | ポンド
oz | oz | ounce | オンス
troy_ounce | ozt | troy ounce |
stone | | stone, imperial stone |
carat | | carat | カラット
dalton | Da amu | dalton, atomic mass unit |
planck_mass | | planck mass |
solar_mass | M☉ | solar mass | 太陽質量
earth_mass | | earth mass |
s | s sec secs | second | 秒 秒間
ms | | | ミリ秒
minute | min mins | minute | 分 分間
hour | h hr hrs | hour | 時間
day | d | day, workday | 日 日間
week | wk wks | week | 週間 週
fortnight | | fortnight |
month | mo mos mth mths | month | か月 ヶ月 カ月 ヵ月 ケ月 か月間 ヶ月間 カ月間
quarter_year | qtr | quarter year | 四半期
year | yr yrs y | year, annum | 年 年間
decayear | | decade |
century | | century, centuries | 世紀
millennium | | millennium, millennia, millenia |
planck_time | | planck time |
mile/hour | mph MPH | |
km/hour | kph kmh kmph KPH | |
knot | | knot | ノット
mile/gallon | mpg MPG | |
1/minute | rpm RPM bpm BPM | |
1/s | fps FPS | |
Hz | Hz hz | hertz | ヘルツ
J | J | joule | ジュール
kJ | KJ kj | | キロジュール
Wh | Wh | watt hour | ワット時
kWh | kwh KWh KWH kWhr | | キロワット時
cal | cal | small calorie |
kcal | kcal Kcal Cal kcals | calorie, kilocalorie, food calorie | キロカロリー カロリー
eV | eV | electronvolt, electron volt | 電子ボルト
Btu | Btu BTU BTUs btu | british thermal unit |
therm | | therm |
MMBtu | MMBtu MMBTU mmBtu mmbtu | |
kBtu | kBtu kBTU | |
quad | | quad |
erg | | erg |
foot_pound | | foot pound, ft lb |
ton_TNT | ton_TNT | ton of tnt, tons of tnt, tonnes of tnt |
kiloton_TNT | kiloton_TNT | kiloton of tnt, kilotons of tnt |
megaton_TNT | megaton_TNT | megaton of tnt, megatons of tnt |
W | W | watt | ワット
kW | kw KW | | キロワット
MW | | | メガワット
GW | | | ギガワット
hp | hp HP | horsepower | 馬力
N | N | newton | ニュートン
lbf | lbf | pound force, pounds force |
dyne | | dyne |
Pa | Pa | pascal | パスカル
bar | bar | |
mbar | mbar | millibar |
atm | atm | atmosphere | 気圧
psi | psi PSI | |
mmHg | mmHg | |
torr | | torr |
inWC | inWC inH2O inwc | |
V | V | volt | ボルト
A | A | ampere, amp | アンペア
Ah | Ah | ampere hour, amp hour |
coulomb | C | coulomb | クーロン
farad | F | farad |
ohm | Ω | ohm | オーム
tesla | T | tesla |
K | K °K | kelvin, degree kelvin, degrees kelvin | ケルビン
degC | °C ℃ degC | celsius, degree celsius, degrees celsius, degrees c, centigrade | ℃
degF | °F ℉ degF | fahrenheit, degree fahrenheit, degrees fahrenheit, degrees f |
delta_degC | delta_degC Δ°C | |
delta_degF | delta_degF Δ°F | |
degree | ° deg | degree, angular degree |
radian | rad | radian |
mol | mol | mole | モル
cd | cd | candela |
lumen | lm | lumen | ルーメン
lux | lx | lux | ルクス
Sv | Sv | sievert | シーベルト
Bq | Bq | becquerel | ベクレル
bit | bit | bit | ビット
byte | B | byte | バイト
kB | KB kb | | キロバイト
MB | mb | | メガバイト
GB | gb | | ギガバイト
TB | tb | | テラバイト
KiB | KiB | kibibyte |
MiB | MiB | mebibyte |
GiB | GiB | gibibyte |
TiB | TiB | tebibyte |
PiB | PiB | pebibyte |
Mbit | Mb | |
Gbit | Gb | |
bit/s | bps | |
kbit/s | kbps Kbps | |
Mbit/s | Mbps mbps | |
Gbit/s | Gbps gbps | |
Tbit/s | Tbps | |
percent | % pct | percent, per cent, percentage | % パーセント
ppm | ppm | parts per million |
ppb | ppb | parts per billion |
permille | ‰ | permille, per mille, per mil |
basis_point | bp | basis point |
USD | $ US$ usd | dollar, us dollar, american dollar, buck | ドル 米ドル
cent | ¢ | cent | セント
euro_cent | | euro cent, eurocent |
pence | | pence |
EUR | € eur | euro | ユーロ
GBP | £ gbp | pound sterling, pounds sterling, british pound, quid | 英ポンド
JPY | ¥ jpy | yen, japanese yen | 円
CNY | RMB | yuan, renminbi, chinese yuan | 人民元
INR | ₹ Rs | rupee, indian rupee | ルピー
KRW | ₩ | korean won | ウォン
CAD | C$ CA$ | canadian dollar |
AUD | A$ AU$ | australian dollar |
NZD | | new zealand dollar |
HKD | | hong kong dollar |
SGD | | singapore dollar |
TWD | | taiwan dollar, new taiwan dollar |
MXN | | mexican peso |
CHF | | swiss franc |
BRL | R$ | |
RUB | ₽ | rouble, ruble |
NGN | ₦ | naira |
PHP | ₱ | philippine peso |
VND | ₫ | vietnamese dong |
TRY | ₺ | turkish lira |
UAH | ₴ | hryvnia |
ILS | ₪ | shekel |
THB | ฿ | baht |
GHS | ₵ | cedi |
CRC | ₡ | |
KZT | ₸ | tenge |
BDT | ৳ | taka |
PLN | | zloty, złoty |
HUF | | forint |
MYR | | ringgit |
IDR | | rupiah |
"""

CURRENCIES = frozenset(
    words("""
    USD EUR GBP JPY CNY INR KRW CAD AUD CHF BRL RUB NZD HKD SGD TWD SEK NOK DKK ISK PLN CZK HUF
    RON UAH TRY ILS AED SAR QAR EGP NGN KES ZAR MXN ARS CLP COP IDR MYR THB VND PHP PKR BDT
    GHS MAD TZS UGX ETB XOF XAF DZD TND KWD BHD OMR JOD LKR NPR KZT RSD BGN UYU CRC
""")
)

# Units that Pint lacks, as so many of a unit that it has.
OWN_SIZES = {
    "cent": (0.01, "USD"),
    "euro_cent": (0.01, "EUR"),
    "pence": (0.01, "GBP"),
    "percent": (0.01, ""),
    "permille": (1e-3, ""),
    "basis_point": (1e-4, ""),
    "ppb": (1e-9, ""),
    **{f"{prefix}FLOP": (1000.0**n, "") for n, prefix in enumerate("kMGTPEZ", start=1)},
    "MMBtu": (1e6, "Btu"),
    "inWC": (249.082, "Pa"),
    "quarter_year": (3.0, "month"),
    "solar_mass": (1.98841e30, "kg"),
    "earth_mass": (5.9722e24, "kg"),
}

# These are units where a unit is expected, and usually something else in running text.
NOT_IN_PROSE = frozenset(
    words("cup stone degree Tesla Teslas percentage deg d y B T C F pm cd rad °")
)

_PREFIXES = dict(
    zip(
        words("f p n u m c d h k M G T P E Z"),
        words("femto pico nano micro milli centi deci hecto kilo mega giga tera peta exa zetta"),
        strict=True,
    )
)
# canonical -> the prefixes that it takes in practice
_PREFIXED = {
    "m": "fpnumcdk",
    "g": "pnumk",
    "s": "fpnum",
    "L": "numcdhkMG",
    "J": "numkMGTPEZ",
    "W": "numkMGTP",
    "Wh": "mkMGTP",
    "eV": "kMGT",
    "Hz": "kMGT",
    "Pa": "umhkMG",
    "farad": "pnum",
    "N": "kM",
    "V": "mkM",
    "A": "umk",
    "Ah": "m",
    "Bq": "kMG",
    "mol": "pnumk",
    "Sv": "um",
    "bit": "kMGTP",
    "byte": "kMGTPEZ",
}


def _powers(canonical: str) -> Powers:
    above, _, below = canonical.partition("/")
    symbol, _, exponent = above.partition("**")
    powers = () if symbol == "1" else ((symbol, float(exponent or 1)),)
    return (*powers, (below, -1.0)) if below else powers


def _rows() -> Iterator[tuple[str, list[str], list[str], list[str]]]:
    """Every unit's canonical text, symbols, names and Japanese names."""
    for line in _UNITS.strip().splitlines():
        canonical, symbols, listed, japanese = (cell.strip() for cell in line.split("|"))
        names = listed.split(", ") if listed else []
        yield canonical, symbols.split(), names, japanese.split()
        for prefix in _PREFIXED.get(canonical, ""):
            symbol = prefix + symbols.split()[0]
            spellings = [symbol, "µ" + symbol[1:]] if prefix == "u" else [symbol]
            yield symbol, spellings, [_PREFIXES[prefix] + name for name in names], []
    for code in CURRENCIES:
        yield code, [code], [], []


_ROWS = list(_rows())
SYMBOLS = {symbol: _powers(unit) for unit, symbols, _, _ in _ROWS for symbol in symbols}
NAMES = {name: _powers(unit) for unit, _, names, _ in _ROWS for name in names}
JAPANESE = {name: _powers(unit) for unit, _, _, names in _ROWS for name in names}
JAPANESE_NAME = {unit: names[0] for unit, _, _, names in _ROWS if names}
CURRENCY_SIGN = "|".join(
    re.escape(symbol)
    for unit, symbols, _, _ in _ROWS
    for symbol in symbols
    if unit in CURRENCIES and not symbol.isalpha()
)
"""A pattern for any sign that can stand before an amount of money."""
