"""Asking for the answer outright, with no reasoning."""

from dataclasses import replace

from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._models import Prompt, Request

NUMBER_STOPS = ("\n", " (", ", ", ". ")
"""What follows these is commentary, and costs tokens."""

_DIRECT = Prompt(
    "Give your best estimate for each question: one number, with its unit.",
    (
        ("Q: How many people live in Portugal?\nA:", "10 million"),
        ("Q: How much does a plum weigh?\nA:", "50 g"),
        ("Q: How many bricks are in a two-storey house?\nA:", "12,000"),
        ("Q: How many litres of milk does a dairy cow give in a year?\nA:", "8,000 litres"),
        ("Q: How many atoms are in a steel nail?\nA:", "3e22"),
        ("Q: What do Americans spend on pet food each year?\nA:", "$55 billion"),
    ),
)
_ROUGHLY = Prompt(
    "Questions of size, each with its best estimate. A figure is given even where nobody has "
    "counted.",
    tuple((question, f"About {answer}.") for question, answer in _DIRECT.examples),
)


def direct_request(inquiry: Inquiry, samples: int) -> Request:
    prompt = _DIRECT.asking(f"Q: {inquiry.question}\nA:")
    return Request(prompt, samples, NUMBER_STOPS, 24, inquiry.settings.temperature)


def direct_requests(inquiry: Inquiry) -> list[Request]:
    """In two wordings. A figure that the model knows survives a change of wording."""
    plain = direct_request(inquiry, inquiry.settings.samples)
    return [plain, replace(plain, prompt=_ROUGHLY.asking(plain.prompt.query, "About"))]
