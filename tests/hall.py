"""A question that gives its numbers, and a model that works it both as a sheet and in prose."""

from scripted import ScriptedModel, next_rows

QUESTION = "A hall has 240 seats, and 60 are taken. The rest sell at $15 each. What do they bring?"
ROWS = "want: USD\nroute: given\nseats = 240 seat\ntaken = 60 seat\nprice = 15 USD/seat\nanswer = "
RIGHT = f"{ROWS}([seats] - [taken]) * [price]"
WRONG = f"{ROWS}([seats] + [taken]) * [price]"
LEAVES_OUT = f"{ROWS}[seats] * [price]"
WORKING = "The rest are 240 - 60 = 180 seats.\nThey bring 180 * $15 = $2,700."
NAMES = {"240": "seats", "60": "seats taken", "15": "price", "180": "seats left", "2700": "takings"}


def model_of(sheets, working=WORKING, answer="$2,700"):
    def reply(request):
        if request.grammar:
            return next_rows(sheets, request)
        if not request.prompt.query.startswith("Problem:"):
            return [""]
        *written, last = request.prompt.lead.split("\n")
        rest = "\n".join(f"{working}\nAnswer: {answer}".split("\n")[len(written) :])
        return [NAMES.get(last.split()[0], "") if last else rest.partition(request.stop[0])[0]]

    return ScriptedModel(reply)
