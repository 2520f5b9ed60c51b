"""Sheets as people in many trades type them: each is right, or refused with what to type."""

import json

import pytest
from pytest import approx

from fermi_mcts import InputError, calc
from fermi_mcts._api.summary import headline
from fermi_mcts._sheet import read_sheet, write_sheet

# wanted unit | lines, parted by ";;" | answer
RIGHT = """
| $100 / $4 | 25
| $1,200 / $400 | 3
% | ($100 - $70) / $100 | 30
min | leg = 95 nm;;speed = 118 kt;;[leg] / [speed] | 48.305084746
| USD 100 / USD 4 | 25
| 1/400 to 1/40 | 0.0079057
| 1 / 400 to 1 / 40 | 0.0079057
m | 3*10^4 to 2*10^5 m | 77459.7
| 2^3 to 2^5 | 16
| 100 to 100k | 3162.28
people | 1 person to 1 million people | 1000
| 100 to 400k | 200000
km | 40 vans * 100 to 400 km/van | 8000
USD | n = 10;;[n] * $2 to $8 | 40
USD | 10 to 40 kg * $2 to $8/kg | 80
| 12 * 20 to 45 | 360
cups | 1/2 to 2 cups | 1
mph | 3 miles / 3/4 hour | 4
L/day | 2/5 L/day | 0.4
| board = 3 ft;;[board] / 3/8 in | 96
mL | 500 mg / 250mg/5ml | 10
mL/hr | bag = 400 mg in 250 mL;;4 mcg/kg/min * 82 kg / [bag] | 12.3
| demand = 1800;;min([demand], 2,500) | 1800
| max(100,200) | 200
| max(1,5; 1,2) | 1.5
EUR | rent = 1.200 EUR;;deposit = 2,5;;[rent] * [deposit] | 3000
EUR | 40 L * €1.659/L | 66.36
EUR | 40,5 L * 1,659 €/L | 67.1895
EUR | €1.250.000 * 2% | 25000
mm | 1.500 in | 38.1
g | 2.500 g + 0.25 g | 2.75
kcal/day | 3 meals/day * 650 cal/meal | 1950
kJ | 2 kg * 1 cal/g/K * 80 K | 669.44
kcal | 3 * 250 calories | 750
USD | 6000 lb * $60/ton | 180
USD | 6000 kg * $60/ton | 360
tons | 50 cu yd * 2,800 lb/cu yd | 70
tons | 36,000 BTU/hr | 3
kW | 3 tons of refrigeration | 10.5506
GBP | 300 miles / 45 mpg * £1.50/L | 45.4609
USD | 300 miles / 30 mpg * $3.50/gal | 35
GBP | 50 L * £5/pint | 439.938
pints | 50 L / (568 mL/pint) | 88.0282
gallons | beer brewed = 10 barrels;;[beer brewed] | 310
gallons | crude = 10 bbl;;[crude] | 420
gallons | 128 * 12 oz | 12
g | gold = 2 oz;;[gold] | 62.207
L | 8 US cups | 1.89271
MB | 2000 * 500 kb | 1000
MB | 512B * 1M | 512
g | 0.5 M * 200 mL * 58.44 g/mol | 5.844
mL | 10 mM * 50 mL / 2 M | 0.25
W | 5 W/K * 20K | 100
GBP | 1000 L * 38ppl | 380
USD | 40 ppl * $3/person | 120
rpm | a = 50 rad/s;;b = [a] * 2 / 1 s * 1 s;;[b] | 954.93
mg/day | 250 mg 3 times a day | 750
GBP/year | £900 pm | 10800
USD | 20 MT * $400/MT | 8000
EUR | 1000 kWh * (€0.20/kWh + 8 c/kWh) | 280
degree | 3 revolutions | 1080
rpm | 100 rad/s | 954.93
rad/s | 1800 rpm | 188.496
rad/s | 50 Hz | 314.159
Hz | 1800 rpm | 30
turns | 720° | 2
kW | 200 Nm * 3000 rpm | 62.8319
kW | 2 * pi * 200 N·m * 3000 rpm | 62.8319
Nm | 15 kW / 1450 rpm | 98.7858
m/s | 60 rpm * 2 m/rev | 2
L/100km | 32 mpg | 7.35045
mpg | 7 L/100km | 33.6021
km/L | 5 L/100km | 20
mi/kWh | 18 kWh/100km | 3.45206
km/h | 5:00 min/km | 12
mm | 5/8" | 15.875
inch | 1-1/2" + 2 3/4" | 4.25
inch | 5' 11" | 71
sq ft | 12' x 14' | 168
sq in | 2" x 4" | 8
cu yd | 20 ft x 30 ft x 4 in | 7.40741
kg | 11 st 4 lb | 71.6676
kg | 11 stone 4 lb | 71.6676
min | 2h 45m | 165
min | 1h30 | 90
s | 4m 30s | 270
min | 1:30 h | 90
s | 1:02:03 | 3723
| 26.2 miles in km | 42.1648
| 70 °F to °C | 21.1111
| a = 3 GB;;[a] * 2 in MB | 6000
| 12 in in cm | 30.48
| 30 mpg in L/100km | 7.84049
m | 26.2 miles in km | 42164.8
USD | 25% off $80 | 60
USD | 3 * 25% off $80 | 180
USD | $10 off $80 | 70
USD | $80 less 25% | 60
USD | 40 hours @ $50/hour | 2000
USD | 40 hours at $50 an hour | 2000
USD/year | $10k * 4% p.a. | 400
USD/year | $10k * 18% APR | 1800
USD | 12,000 cubic feet * $9/Mcf | 108
m^3 | 1000 scf | 28.3168
ohm | 4.7 kohm + 1 MΩ | 1004700
ly | 1 Mpc | 3261564
year | 66 Myr | 66e6
nF | 10 uF | 10000
Gy | 20 mGy | 0.02
ms | 10 kΩ * 100 nF | 1
Bq | 2 mCi | 74e6
g/mol | 66 kg/mol | 66000
INR | ₹2.5 Cr + ₹50L | 3e7
INR | Rs. 5 lakhs | 5e5
INR/month | ₹12 LPA | 1e5
USD | $1.2B + $300MM + $50mn | 1.55e9
EUR | 5k€ + 2 MEUR | 2005000
USD | $5 grand | 5000
USD | 2M tokens * $3/MTok | 6
USD | 2.5M impressions * $12 CPM | 30000
USD | 24 eggs * $4/dozen | 8
GBP | 80 people * £25 pp | 2000
kg | 120 people * 200g pp | 24
| 80 guests * 4 canapés/guest | 320
GBP | 8 hours * 50p/h | 4
USD/year | $5k monthly rent | 60000
USD | 500 GB * $0.023/GB-month * 12 months | 138
USD/month | 24 vCPUs * $0.04/vCPU-hour | 701.28
Gbps | 50k req/s * 25 KB/req | 10
mg/day | 15 mg/kg * 20 kg q6h | 1200
mg/day | 500 mg twice daily | 1000
g | 500 mL * 0.9% w/v | 4.5
drops/min | 1000 mL / 8 hr * 15 gtt/mL | 31.25
kg | 40 ha * 180 kg N/ha | 7200
bu | 160 ac * 185 bu/ac | 29600
W | 16 A * 230 V | 3680
kWh | 100Ah * 12v | 1.2
USD | 120 LF * $14/LF + 40 CY * $160/CY | 8080
EUR | 20 t * 300 km * €0.10/tonne km | 600
kJ/kg/K | 4.18 kJ/(kg K) | 4.18
USD | 160 billable hours * $95/hr | 15200
USD | 6 extra hours * $30/hr | 180
| MQL count = 400 MQLs;;[MQL count] * 25% | 100
| roundup(130 / 50, 0) | 3
W | 0.04 W/mK * 10 m2 * 20 K / 0.1 m | 80
m | 12 * 6m lengths | 72
| 40m users * 2 | 8e7
inch | 5'-6" | 66
sq ft | 4'x8' | 32
USD | 2,400 sq. ft. * $32 psf | 76800
lb | 10 * 80-lb bags | 800
USD | 500m CPU * $20/CPU | 10
USD | $2 mill | 2e6
gallons | 32 fl oz/A * 100 acres | 25
kWh/day | 5 kWp * 4.5 peak sun hours/day | 22.5
USD | a = 40 zorbs;;[a] * $2/zorb | 80
mL | 1e6 cells / 2.5*10^5 cells/mL | 4
| 1/2*10^3 | 500
M | 5 g / 50 g/mol / 1 L | 0.1
円/年 | 年4回 * 3000円 | 12000
円/年 | 月8万円 | 960000
EUR | 7 038 476,51 € | 7038476.51
$M | $2.5m * 4 | 10
£k/year | £500/month | 6
£m | £250k * 48 | 12
k$ | $1,500 | 1.5
₹ crore | ₹250 lakh | 2.5
million people | 2 million to 8 million people | 4
thousand tonnes | 5e6 kg | 5
L | 50 x 40 x 30 cm | 60
| 50x40x30cm / 1 L | 60
m² | 4 x 5 m + 14 x 5 m | 90
m² | 2 x 50 x 40 cm | 0.4
m | 4 x 100 m | 400
kg | 100 × 50 × 10 mm * 7850 kg/m³ | 0.3925
km/day | 3 x 5 km/day | 15
cm | 6'2" | 187.96
cm | 5'3 | 160.02
J | 6.626e-34 J s * 5e14 Hz / 1e-19 | 3.313
N*s | 3 kN s | 3000
uM | 0.5 / (6220 M^-1 cm^-1 * 1 cm) | 80.386
uM | 0.5 / (6220 /M/cm * 1 cm) | 80.386
M/s | 2 mM / 4 s | 0.0005
mol | 2 M glucose * 1 L | 2
uM | 2 mg/mL / 66.5 kDa | 30.0752
mg | 10 nmol * 150 kDa | 1.5
GBP | 48 no. * £12 each | 576
GBP | 10 pcs. * £2 each | 20
scf/day | 5 MMscfd | 5e6
degrees | 1 revolution + 90 degrees | 450
degrees | max(1 turn, 90°) | 360
rpm | 60 rpm + 6.28319 rad/s | 120
USD | 20% off 10% off $100 | 72
USD | $5 off 10% off $100 | 85
L/week | 5 * 2 L/day | 70
L/year | 2 L/day * 4 | 2922
people | 70 to 101 million people, likely 84 million | 84e6
USD | 1000 bbl * $70/bbl | 70000
bbl/week | 7 bbl/day | 49
lb | 3 tons | 6000
gallons | 10 ft * 10 ft * 1 ft | 748.052
gallons | 4 cups * 8 | 2
gallons | 300 miles / 30 mpg | 10
USD | guests = 110;;$4,500 + $72/guest * [guests] | 12420
USD | $4,500 + ($70/guest + $2/guest) * 110 people | 12420
USD/guest | $4,500 / 100 + $72/guest | 117
USD/day | $100/day + $3/order * 200/day | 700
hours | start = 08:30;;finish = 17:15;;[finish] - [start] - 45 mins | 8
hours | 17:15 - 08:30 | 8.75
hours | 9am to 5:30pm | 8.5
hours | 22:00 to 06:00 | 8
hours | start = 10pm;;end = 6 a.m.;;[end] - [start] | 8
hours | start = 22:00;;end = 06:00;;[end] - [start] + 24 hours | 8
hours | start = 7pm;;end = midnight;;[end] - [start] | 5
GBP | start = 6:30pm;;end = 11pm;;([end] - [start]) * £90/hr | 405
hours | (12:30 - 08:00) + (17:00 - 13:00) | 8.5
hours | 1hr 15 | 1.25
inch | 5 ft 10 | 70
kW | 0.45 kg/s * 4.18 kJ/kgK * 20 K | 37.62
W | 0.3 W/m2K * 10 m2 * 20 K | 60
J | 4.18 J/gK * 10 g * 2 K | 83.6
kg | 60 kgK/ha * 2 ha | 120
Pa | 0.32 in wc + 0.21 in WG | 132.013
L | 385 ltrs + 15 LTRS | 400
kWh | 9 kwh + 1 KWH + 10 Kw * 1 HR | 20
MHz | 2.4 ghz | 2400
GBP | days = 3;;miles = 742;;£385/day * [days] + 78p per mile * [miles] | 1733.76
USD | kWh used = 900;;$12 + [kWh used] * $0.15/kWh | 147
kg | 2 tons + 500 lb | 2041.17
mL | 12 fl oz | 354.882
Nm | 120 in-lbs | 13.5582
inch | 3000 px / 300 dpi | 10
GBP | £45 pppn * 2 people * 3 nights | 270
| 40 cs * 12 btls/cs | 480
kg | 12 st 7 | 79.3787
USD | sq ft = 1800;;$50 + [sq ft] * $0.12/sq ft | 266
USD | miles per day = 40;;days = 5;;$5 + [miles per day] * [days] * $2/mile | 405
"""

# wanted unit | lines | what the refusal offers
REFUSED = """
| demand = 1800;;min([demand],2,500) | '2500', or '2, 500'
EUR | €85.000 * 19% | '€85000 * 19%' or '€85 * 19%'
EUR | 40 L * €1,659/L | €1659/L' or '40 L * €1.6590/L'
| 10.000 people * 2 | '10000 people * 2' or '10 people * 2'
MB | 100 kb/s * 1 hour | '100 kbit/s * 1 hour' or '100 kB/s * 1 hour'
kWh | 80 MBtu | '80 kBtu' or '80 MMBtu'
kJ | 1000 cal | '1000 kcal' or '1000 small calorie'
kJ | 2 kg * 1 calorie/gram/kelvin * 80 K | small calorie
lb | 2 tons + 500 kg | '2 tonne + 500 kg' or '2 short ton + 500 kg'
L | 24 pints | '24 US pint' or '24 imperial pint'
| 2 * 10 to 30 | (2 * 10) to (30), or 2 * (10 to 30)
| 5 to 100k | '5k to 100k', or '5 to 100,000'
| a = 1;;b = 2;;[a] to [b] | [line] * (0.8 to 1.2)
| 12 / 3/4 | '/ (3/4)', or '/ 3 / 4'
| 4 x 5 m | '4 m * 5 m' or '4 * 5 m'
A | 5 m A | side by side
| 2 to 8, likely 9 | from low to middle to high
| 8, likely 9 | follows a range
min | 1:30 | '1:30 h' for hours and minutes, '1:30 min'
| $5M in 2020 | an operator for 'in'
| 100 – 20 | 'to' for a range
rad/s | 2 * pi * 1800 rpm | count twice
| 5 kohn | Unknown unit or word 'kohn'. If
| 5 kilomter | Did you mean 'kilometer'
| 5 Kw + 5 mw | 'mW' or 'MW'
gal | 7 bbl | '7 oil barrel' or '7 US beer barrel'
L | 7 BBL | '7 oil barrel'
L | 10 GAL | '10 US gallon' or '10 imperial gallon'
kg | 3 tons | '3 tonne' or '3 short ton'
| 3 tons in kg | short ton
kg | 5 cwt | long hundredweight
L | 8 cups | '8 US cup' or '8 metric cup'
L | 4 qt | imperial quart
kJ | 100 calories | small calorie
USD | venue = $4,500;;dinner = $72 per guest;;[venue] + [dinner] | `[dinner] * 1 guest`
USD | $4,500 + $72 each | for each item
USD | $4,500 * 2 + $72/guest * 1.2 | for each guest
USD | max($500, $72/guest) | for each guest
| 100 rolls + 2 rolls/guest | for each guest
hours | 9am - 5pm | `9am to 5pm`
hours | 22:00 - 06:00 | `22:00 to 06:00`
hours | start = 11:00;;end = 1:00;;[end] - [start] | am or pm
hours | start = 09:00;;end = 17:00;;[start] - [end] | not later
hours | start = 9am;;[start] * 2 | time of day
s | 22:30 - 21:45 | minutes and seconds
kWh | 5 mwh | 'mWh' or 'MWh'
GBP | gallons = 10;;£5 + [gallons] * £6/gallon | Cannot add
USD | thousand miles = 3;;$5 + [thousand miles] * $2/mile | Cannot add
USD | square miles = 3;;$5 + [square miles] * $2/mile | Cannot add
hours | start = 9:00;;end = 17:30;;([end] - [start]) * 24 | in hours already
| 15/03/2024 - 01/03/2024 | may be a date
g | 500 Mg | '500 megagram' or '500 mg'
kg/day | flow = 18 ML/d;;dose = 2.2 mg/L;;[flow] * [dose] | '18 megalitre/d' or '18 mL/d'
km | 100 nm | '100 nanometre' or '100 nautical mile'
L | 500 Ml | '500 megalitre' or '500 mL'
m | 25 Mm | '25 megametre' or '25 mm'
USD | 5000 copies * $42/M | $42/thousand
min | 04:30 - 03:45 | minutes and seconds
| 10pm * 2 | time of day
% | 3%/visit + 2% | points or a markup
USD | $30/room/night * 2 nights + $20 | for each room
"""


def rows(table):
    return [[cell.strip() for cell in row.split("|")] for row in table.strip().splitlines()]


def sheet(want, lines):
    *inputs, last = lines.split(";;")
    return "\n".join([f"want: {want}" * bool(want), *inputs, f"answer = {last}"])


@pytest.mark.parametrize(("want", "lines", "answer"), rows(RIGHT))
def test_a_sheet_is_right(want, lines, answer):
    text = sheet(want, lines)
    found = calc(text)
    assert found.value == approx(float(answer), rel=1e-5)
    assert write_sheet(found.sheet) == write_sheet(read_sheet(text))


@pytest.mark.parametrize(("want", "lines", "offer"), rows(REFUSED))
def test_a_sheet_is_refused_with_what_to_type(want, lines, offer):
    with pytest.raises(InputError) as refusal:
        calc(sheet(want, lines))
    assert offer in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("answer = 3 tons + 2000 lb", "4 short tons"),
        ("price = £6/gallon\nanswer = £60 / [price]", "10 imperial gallons"),
        ("answer = 3 meals/day * 650 cal/meal", "1,950 kcal per day"),
    ],
)
def test_the_meaning_that_was_taken_is_shown(text, shown):
    assert shown in headline(calc(text))


def test_the_collected_sheets(shared_data):
    wrong = []
    for case in map(
        json.loads, (shared_data / "typed_sheets.jsonl").read_text("utf-8").splitlines()
    ):
        try:
            is_right = calc(case["sheet"]).value == approx(case["expect"] or 0, rel=1e-3)
        except InputError:
            is_right = case["or_refuse"]
        wrong += [] if is_right else [case["sheet"]]
    assert not wrong


def test_a_total_plus_an_amount_for_each_only_warns_if_the_model_wrote_it():
    typed = read_sheet("answer = $4,500 + $72 per guest")
    written = typed.with_lines(typed.lines[0].model_copy(update={"source": "model"}))
    assert "This mixes USD with USD/guest." in calc(written).warnings
