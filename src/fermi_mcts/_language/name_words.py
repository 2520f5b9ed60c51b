"""The words that matching ignores or treats as one. All are lower case and singular."""

from fermi_mcts._units.characters import words

FILLERS = frozenset(
    {"a", "an", "the", "one", "single", "each", "every", "per", "all"}
    | {"of", "in", "on", "at", "by", "for", "and", "that", "who", "which", "is", "are"}
    | {"average", "mean", "typical", "total", "standard", "ordinary", "normal", "approximate"}
    | {"avg", "estimated", "entire", "whole", "mount", "mt"}
)

IRREGULAR_PLURALS = {
    "people": "person",
    "children": "child",
    "bacteria": "bacterium",
    "leaves": "leaf",
    "loaves": "loaf",
    "mice": "mouse",
    "feet": "foot",
    "buses": "bus",
    "viruses": "virus",
    "gases": "gas",
    "movies": "movie",
    "calories": "calorie",
}

# The longest phrase wins, and what replaces it is not looked up again.
_SPELLINGS = {
    "us": "usa, united state, united state of america, america, american",
    "uk": "united kingdom, britain, great britain, british",
    "eu": "european union",
    "europe": "european",
    "germany": "german",
    "france": "french",
    "japan": "japanese",
    "china": "chinese",
    "canada": "canadian",
    "italy": "italian",
    "spain": "spanish, spaniard",
    "brazil": "brazilian",
    "mexico": "mexican",
    "russia": "russian",
    "australia": "australian",
    "world": "earth, planet earth, global, globally, worldwide, globe",
    "iss": "international space station",
    "milkyway": "milky way, milky way galaxy",
    # Names whose words, taken apart, would mean somewhere or something else.
    "nyc": "new york, new york city",
    "mexicocity": "mexico city",
    "northamerica": "north america, north american",
    "southamerica": "south america, south american",
    "latinamerica": "latin america, latin american",
    "americanfootball": "american football",
    "person": "population, human, human being, human body, inhabitant, resident, capita, "
    "person living, person alive",
    "adult": "adult human, adult person, human adult, adult human body, adult body, "
    "adult population",
    "mass": "weight, body mass, body weight, rest mass",
    "speed": "velocity",
    "price": "cost",
    "lifetime": "lifespan, life span, service life",
    "share": "fraction, proportion, percentage",
    "flow": "flow rate, discharge",
    "growth": "growth rate, growth speed",
    "gdp": "gross domestic product",
    "power": "power draw, power use, power consumption, power output, power drawn, wattage",
    "energy": "energy density, energy content, specific energy, energy stored, energy capacity",
    "food energy": "calorie, calorie intake",
    "specific heat": "specific heat capacity",
    "gravitational acceleration": "acceleration due to gravity, acceleration of gravity, "
    "surface gravity",
    "storage": "storage capacity",
    "size": "file size, data size",
    "bitrate": "bit rate, data rate",
    "use": "used, usage, consumed, consumption, eaten, demand",
    # Drunk or piped? They differ a hundredfold, so this matches neither.
    "water consumed": "water consumption, water consumed",
    "produced": "production, generated, generation, made",
    "human generation": "human generation",
    "emitted": "emission",
    "work": "working, worked",
    "co2": "carbon dioxide",
    "seawater": "sea water, ocean water",
    "fresh water": "freshwater",
    "gasoline": "petrol",
    "maize": "corn",
    "truck": "lorry",
    "diaper": "nappy",
    "elevator": "lift",
    "tap": "faucet",
    "waste": "garbage, trash, rubbish",
    "refrigerator": "fridge",
    "television": "tv",
    "bicycle": "bike",
    "bathtub": "bath tub, bath",
    "cat": "house cat, domestic cat, pet cat",
    "honeybee": "honey bee",
    "heartbeat": "heart beat",
    "raindrop": "rain drop",
    "light bulb": "lightbulb",
    "smartphone": "smart phone, mobile phone, cell phone",
    "car": "passenger car, automobile",
    "airliner": "passenger plane, passenger aircraft, commercial airliner",
    "olympic": "olympic size, olympic sized",
    "aluminum": "aluminium",
    "sulfur": "sulphur",
    "sulfuric": "sulphuric",
    "cesium": "caesium",
    "center": "centre",
    "fiber": "fibre",
    "tire": "tyre",
    "storey": "story",
    "defense": "defence",
    "donut": "doughnut",
    "vaporization": "vaporisation, evaporation",
    "liter": "litre",
    "meter": "metre",
    "km": "kilometre, kilometer",
    "kg": "kilogram, kilo",
    "m^2": "square metre, square meter",
    "m^3": "cubic metre, cubic meter",
    "km^2": "square kilometre, square kilometer, square km",
    "kwh": "kilowatt hour",
    "per hour": "hourly",
    "per day": "daily, per night",
    "per week": "weekly",
    "per month": "monthly",
    "per year": "annual, annually, yearly, per annum",
}
SYNONYMS = {
    phrase: preferred for preferred, phrases in _SPELLINGS.items() for phrase in phrases.split(", ")
}

SHORT_PERIODS = frozenset({"second", "minute", "hour"})
LONG_PERIODS = frozenset({"day", "week", "month", "year"})

# What an amount can be quoted per, and the unit of each.
BASES = {period: period for period in SHORT_PERIODS | LONG_PERIODS} | {
    "gram": "g",
    "kg": "kg",
    "tonne": "tonne",
    "liter": "L",
    "gallon": "gallon",
    "m^3": "m^3",
    "m^2": "m^2",
    "km^2": "km^2",
    "hectare": "hectare",
    "acre": "acre",
    "km": "km",
    "mile": "mile",
    "kwh": "kWh",
    "watt": "W",
    "gb": "GB",
    "tb": "TB",
}

# A sentence says with these what a name leaves unsaid, or says with a noun.
NEUTRAL = words("""
    about approximately approx around roughly nearly almost some over more than just only up to
    between from range vary estimate est typically usually generally normally commonly currently
    now today also it its their they there has have having be being been can may reach measure
    stand contain hold carry take handle process run live exist with as our we my amount number
    count value rate level overall do does did how many much what
""")
NOUNS = {
    word: noun
    for noun, listing in {
        "mass": "weigh heavy heavier",
        "height": "tall high",
        "length": "long",
        "width": "wide",
        "depth": "deep",
        "thickness": "thick",
        "diameter": "across",
        "area": "cover",
        "share": "percent",
        "price": "pay paid spend spent bill expense",
        "revenue": "turnover",
        "salary": "wage",
        "use": "consume eat burn burnt",
        "produced": "generate make",
        "emitted": "emit",
        "co2": "co2e",
        "employee": "staff employ headcount",
        "person": "everyone everybody",
        "smoke": "smoker",
        "unemployment": "unemployed",
        "drink": "drunk",
        "drive": "driven drove",
        "sell": "sold sale",
        "buy": "bought purchase",
        "send": "sent",
    }.items()
    for word in words(listing)
}
