import pytest

from fermi_mcts import parse_quantity
from fermi_mcts._models import Prompt, Request
from fermi_mcts._models.server.chat import chat_for, continuation
from fermi_mcts._models.server.responses import Message

STOPS = ("\n", " (", ", ", ". ")
NUMBERS = Prompt("Guess.", (("mass of a plum:", "50 g"),))
GUESS = Request(NUMBERS.asking("population of Canada:"), stop=STOPS)
FORMULA = Request(NUMBERS.asking("Q: How many tuners?\nF:", "count ="))
STEP = Request(NUMBERS.asking("Question: How many?\n", "Homes = 200\nPets per home = 2\n"))
ANSWER = Request(NUMBERS.asking("Question: How many?\n", "Homes = 200\nAnswer ="))
WHOLE = Request(NUMBERS.asking("How many owls?"), stop=())
LISTED = Request(WHOLE.prompt, stop=(), structured=True)
CHAIN = Request(NUMBERS.asking("Question: How many?\n"), stop=("\nQuestion",))


def read(reply, request):
    return continuation(Message(content=reply).answer, request)


@pytest.mark.parametrize(
    "reply",
    [
        "40 million",
        "Sure! That is about **40 million**.",
        "Sure, that is about **40 million**.",
        "Good question. Well, forty million, or 12% of the US.",
        "As of 2024, about 40 million (up from 35 million).",
        "Across its 10 provinces, about **40 million**.",
        "\n\n40 million\nThat is 0.5% of the world.",
        "```text\n40 million\n```",
        "Here is my estimate, based on 3 sources:\n\n- 40 million",
        "Happy to help!\n\nIt is 40,000,000.",
        "**Population of Canada:** 40 million",
        "population of Canada:\n40 million",
        "<think>\nMaybe 30 million, or 50.\n</think>\n\n40 million",
        "Maybe 30 million.\n</think>\n40 million",
        "<thought>Maybe 30 million.</thought>40 million",
        "[THINK]Maybe 30 million.[/THINK]40 million",
        "<|channel|>analysis<|message|>30?<|end|><|channel|>final<|message|>40 million",
        [{"type": "thinking", "thinking": [{"text": "30?"}]}, {"type": "text", "text": "40M"}],
    ],
)
def test_a_chatty_number_is_read(reply):
    assert parse_quantity(read(reply, GUESS)).value == 40e6


@pytest.mark.parametrize(
    ("request_", "reply", "expected"),
    [
        (GUESS, "2.5 kg, as of 2020. Or 3.", "2.5 kg"),
        (GUESS, "Here is one guess, about 40. Bye", "Here is one guess, about 40"),
        (FORMULA, "count = [a] * [b]", "[a] * [b]"),
        (FORMULA, "[a]**2 * [b]**2", "[a]**2 * [b]**2"),
        (FORMULA, "Here it is:\n```\nF: Count=[a] / [b]\n```\nwhere a is", "[a] / [b]"),
        (FORMULA, "Q: How many tuners?\nF: `count = [a]`", "[a]"),
        (FORMULA, "**count = [a] * [b]**", "[a] * [b]"),
        (FORMULA, "none", "none"),
        (STEP, "Pets = 400\nAnswer = 400", "Pets = 400"),
        (STEP, "1. Homes = 200\n2. Pets per home = 2\n3. **Pets** = 400", "Pets = 400"),
        (ANSWER, "400", "400"),
        (ANSWER, "Houses = 200\nPets = 2\n**Answer = 400**", "400"),
        (CHAIN, "Sure:\n\n- Homes = 2\n\nAnswer:\n4\nQuestion: Next?", "Homes = 2\nAnswer: 4"),
        (Request(Prompt(query="Rating:"), stop=("\n", "/", " out")), "I'd say 8/10", "I'd say 8"),
        (Request(Prompt(query="Asks:"), stop=("\n", ".", ",")), "**No**, it does not.", "No"),
        (GUESS, "<think>It is 5", ""),
        (WHOLE, "<think>5?</think>\n# Owls\n- a = **4**", "# Owls\n- a = **4**"),
        (LISTED, '{"lines": ["a = 4", "b = [a]"]}', "a = 4\nb = [a]"),
        (LISTED, 'Sure:\n```json\n{"lines": ["a = 4"]}\n```', "a = 4"),
        (LISTED, "a = 4\nb = [a]", "a = 4\nb = [a]"),
        (GUESS, "Here is my estimate:", ""),
    ],
)
def test_only_the_continuation_is_kept(request_, reply, expected):
    assert read(reply, request_) == expected


def test_a_chat_has_the_shared_part_first_and_no_prefill():
    assert chat_for(FORMULA) == [
        {"role": "user", "content": "Guess.\n\nmass of a plum:"},
        {"role": "assistant", "content": "50 g"},
        {
            "role": "user",
            "content": "Q: How many tuners?\nF:\n\n"
            "Write only the rest of the last line of your reply. So far it reads:\ncount =",
        },
    ]
    assert chat_for(GUESS)[:2] == chat_for(FORMULA)[:2]
