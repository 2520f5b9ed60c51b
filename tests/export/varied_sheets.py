"""Sheets that between them use every kind of line, spread and function."""

from fermi_mcts._api import estimate_of
from fermi_mcts._sheet import read_sheet

TEXTS = {
    "fleet": """# What does our fleet's fuel cost?
        want: EUR/year
        vans = 40 van  # from question
        distance per van = 150 km/van/day  # from question
        share of days worked = 60% to 80%
        fuel use of a van = 9 to 13 L/100km  # from model, confidence 0.6
        fuel = [vans] * [distance per van] * [share of days worked] * [fuel use of a van]
        answer = [fuel] * €1.70/L
        case more vans: vans = 60
        case in miles: distance per van = 80 to 120 mile/van/day
        case capped: fuel = 400 L/day
        case by formula: vans = 10 van + 900 km/day / [distance per van]""",
    "wedding": """# What will the wedding cost?
        # Guests
        guests = 100 to 140 guest
        cost per guest = $85/guest ± 10%  # the caterer's quote
        # Fixed costs
        band = $2k to $4k
        flowers = 500 to 800 to 2500 USD
        venue = $2400 + 15%
        catering = [guests] * [cost per guest]
        fixed costs = [band] + [flowers] + [venue]
        total = [catering] + [fixed costs] + ($200 to $900) + ($200 to $900)""",
    "profit": """want: USD/year
        above: 0
        margin = -5% to 12%
        swing = -300 to -100 to 500 USD/week
        debt = -9000 to -2000 USD/year
        sales = 40k to 60k USD/month
        answer = [margin] * [sales] + [swing] + [debt]""",
    "distributions": """want: day
        a = normal(10, 2) day
        b = lognormal(1, 0.5) week
        c = uniform(20, 90) hour
        d = triangular(1, 2, 9) day
        e = pert(2, 3, 12) day
        f = triangular(1, 1, 5) day
        g = triangular(1, 5, 5) day
        share redone = beta(2, 8)
        answer = ([a] + [b] + [c] + [d] + [e] + [f] + [g]) * (1 + [share redone])""",
    "servers": """# How many servers do we need?
        load = 20k to 60k request/s
        capacity = 30k to 50k request/minute/server
        needed = ceil([load] / [capacity])
        spares = max(2 server, round([needed] * 10%), floor(0.3 / 0.1) * 1 server)
        answer = min([needed] + [spares], 100 server) + ceil(-2.5) * 1 server""",
    "heating": """want: kWh/day
        inside = 68 to 72 °F
        outside = -5 to 8 °C
        warmest = max([inside], 21 °C)
        gap = [warmest] - [outside]
        heat loss = 150 to 250 W/K
        heating = max(0, [gap] * [heat loss] - 2 kW)""",
    "thermostat": """want: °F
        room = 18 to 22 °C
        hall = 60 °F
        answer = ([room] + [hall]) / 2 + 5 K
        case warm: room = 75 to 80 °F""",
    "growth": """savings = $15k
        growth = 4% to 8% a year
        span = 90 to 150 month
        answer = [savings] * (1 + [growth]) ^ [span]""",
    "geometry": """want: L
        radius = 10 to 40 cm
        floor = 2 to 3 m^2
        tilt = -3 to 2
        to = 50 to 90
        height = sqrt([floor]) + 1 ft
        odd = -[tilt]^2 + 2^3^2 - (4 - abs([tilt])) / (2 / 5)
        logs = log([to]) * log2([to]) * log10([to]) * exp([to] / 100) * 6e23 / 1e25
        answer = pi * [radius]^2 * [height] * [odd] * [logs] / 500""",
    "japanese": """# 東京のコーヒーの売上は年間いくら？
        want: 円/年
        人口 = 1400万人
        飲む人の割合 = 40%〜70%
        一人あたりの杯数 = 0.5〜2 杯/人/日
        一日の杯数 = [人口] * [飲む人の割合] * [一人あたりの杯数]
        売上 = [一日の杯数] * 300円/杯""",
    "share": """passed = 30 to 50
        sat = 80
        pass share = [passed] / [sat] * (50% to 90% to 100%) -> %""",
    "market": """# What is the market for e-bike servicing?
        want: EUR
        each country: France, Germany, Italy, Spain
        each year: 2027 to 2031
        population[France] = 68 million person
        population[Germany] = 84 million person
        population[Italy] = 59 million person  # last census
        population[Spain] = 49000 thousand person
        share who ride[France] = 4% to 7%
        share who ride[Germany] = 10% to 14%
        share who ride[Italy] = 0.02 to 0.04
        share who ride[Spain] = 3%
        spend = 4 to 9 EUR/person/month
        spend[Germany] = 90 to 130 EUR/person/year
        growth = 4% to 9%
        riders = [population] * [share who ride]
        revenue = [riders] * [spend] * (1 + [growth]) ^ ([year] - 2027) -> EUR/year
        answer = sum([revenue])
        case slow: growth = 2%
        case dear: spend = +20%
        case no Italy: revenue[Italy] = 0
        case one price: growth[Spain] = 20%
        case more riders: share who ride[Spain] = 5%""",
    "present value": """# What is the plant worth today?
        want: USD
        each year: 1 to 10
        rate = 6% to 9%
        income = 30k to 50k USD/month
        upkeep = $90k/year * (1 + 3%) ^ [year]
        upkeep[5] = $400k/year
        cash flow = [income] - [upkeep] -> USD/year
        worst = min([cash flow])
        last = [cash flow[10]]
        scrap = max([worst], [last]) * 0.5 year
        answer = sum([cash flow] / (1 + [rate]) ^ [year]) - $2M + [scrap]""",
    "sites": """# What do the gyms take in a month?
        each site: Cork, Galway, Dublin North
        members[Cork] = 900 member
        members[Galway] = 500 to 800 member
        members[Dublin North] = [members[Cork]] * (1.4 to 2)
        fee = €35/member/month
        takings = [members] * [fee]
        share of all = [takings] / sum([takings])
        answer = sum([takings]) * max([share of all]) / max([share of all])""",
    "three indexes": """each shop: North, South
        each month: Jan, Feb, Mar
        each product: tea, cake
        price[tea] = £2.50/item
        price[cake] = £3/item to £4/item
        sold = 100 to 150 item/week
        sold[South, cake] = 20 item/day
        sold[North, Mar, tea] = 0
        takings = [sold] * [price]
        by shop = sum(sum([takings], product), month)
        in March = mean([takings[Mar]], shop)
        answer = sum([by shop]) + max([in March]) * 1 week""",
    "rooms": """want: °F
        each room: hall, attic
        each day: 1 to 3
        warmth[hall] = 18 to 21 °C
        warmth[attic] = 50 °F + [day] * 2 K
        answer = mean([warmth])
        case cold snap: warmth[hall, 2] = 5 to 9 °C""",
    "long": "".join(f"part {n} = {n} {'kg' if n % 7 else 'lb'}\n" for n in range(1, 401))
    + "answer = (1 to 2 tonne) + "
    + " + ".join(f"[part {n}]" for n in range(1, 401)),
}

SOLVED = {
    "break-even": """# How many customers does the café need?
        solve: customers
        target: 0
        customers = ? customer/day
        margin = 2 to 3 EUR/customer
        costs = €9000/month
        profit = [customers] * [margin] - [costs] -> EUR/month
        case dear: costs = +20%""",
    "rate of return": """solve: rate
        target: $50k
        each year: 1 to 8
        rate = 5%
        costs = $500k
        answer = sum($120k / (1 + [rate]) ^ [year]) - [costs]""",
    "one member": """solve: members[Cork]
        target: 20k
        each site: Cork, Galway
        members[Cork] = 100 member
        members[Galway] = 500 to 800 member
        costs = €15k/month
        answer = sum([members] * €35/member/month) - [costs]""",
}


def estimate(name):
    return estimate_of(read_sheet((TEXTS | SOLVED)[name]))
