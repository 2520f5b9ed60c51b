"""The shorthand of trades, spelt out in the units and counted things that it stands for."""

# spellings, case-sensitive | meaning
_SHORTHAND = """
RPS rps | request/s
QPS qps | query/s
TPS tps | transaction/s
IOPS iops | operation/s
pps PPS | packet/s
fps FPS | frame/s
rpm RPM | revolution/minute
bpm BPM | beat/minute
wpm WPM | word/minute
DAU DAUs MAU MAUs WAU | user
Bps | byte/s
kBps KBps | kB/s
MBps | MB/s
GBps | GB/s
Ki | KiB
Mi | MiB
Gi | GiB
Ti | TiB
Wp | W
kWp kwp kWe kWth kVA kva | kW
MWp MWe MWth MVA | MW
GWp GWe GWth | GW
VA | W
Btuh BTUH btuh BTUh | Btu/hour
MBH | kBtu/hour
TR RT | refrigeration_ton
cfm CFM scfm SCFM | ft^3/minute
cfs | ft^3/s
fpm FPM | ft/minute
gpm GPM | gallon/minute
gph GPH | gallon/hour
gpd GPD | gallon/day
lpm LPM | L/minute
lps LPS | L/s
cmh CMH | m^3/hour
ACH ach | 1/hour
m2K m²K | m^2*K
kgK | kg*K
mM | mmol/L
µM uM | umol/L
nM | nmol/L
c ct | cent
p | pence
pp ppts | percent
APR AER APY | 1/year
quarter quarters | quarter_year
workday workdays weekday weekdays | working day
CPM | 1/1000 impression
"""

# These follow an amount, and say how often it comes.
_FREQUENCIES = """
hourly ph p/h p.h. | hour
daily nightly pd p/d p.d. od OD qd QD | day
bid BID b.i.d. bd BD | 12hour
tid TID t.i.d. tds TDS | 8hour
qid QID q.i.d. qds QDS | 6hour
weekly pw p/w p.w. WoW | week
fortnightly | fortnight
monthly pcm PCM p.m. MoM MRR | month
quarterly QoQ | quarter_year
yearly annually annual pa PA p.a. p.a p/a YoY yoy ARR CAGR | year
"""


AMBIGUOUS = {
    "ppl": "people, or pence per litre",
    "COP": "Colombian pesos, or a coefficient of performance",
    "MT": "tonnes, or megatonnes",
    "pm": "per month, or picometres",
}
"""Spellings that trades read differently. A value that has one is refused, with its readings."""


def _table(text: str) -> dict[str, str]:
    rows = (row.split(" | ") for row in text.strip().splitlines())
    return {spelling: meaning for spellings, meaning in rows for spelling in spellings.split()}


SHORTHAND = _table(_SHORTHAND)
FREQUENCIES = _table(_FREQUENCIES)
