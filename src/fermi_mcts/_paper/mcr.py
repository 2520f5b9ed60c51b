"""The MCR baseline (Yoran et al., 2023): self-ask chains with retrieval, then a meta-reasoner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fermi_mcts._documents import FileIndex, Passage, open_index
from fermi_mcts._errors import InputError
from fermi_mcts._models import Prompt, Request
from fermi_mcts._paper import prose
from fermi_mcts._search.paths import Findings
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.settings import Settings
from fermi_mcts._text import one_line

FOLLOW_UP = "Follow-up:"
LINE_LIMIT = 48
REASONING_LIMIT = 128

_SELF_ASK = Prompt(
    "Work toward each estimate by asking simple follow-up questions, one at a time. "
    "Write Done when the answers are enough.",
    (
        (
            "Question: How many vets work in Madrid?\n",
            "Follow-up: How many people live in Madrid?\nReply: About 3.3 million.\n"
            "Follow-up: How many people are there per vet in Spain?\nReply: About 1,500.\nDone",
        ),
        (
            "Question: How many plums weigh as much as a tractor?\n",
            "Follow-up: How much does a tractor weigh?\nReply: About 4,000 kg.\n"
            "Follow-up: How much does a plum weigh?\nReply: About 50 g.\nDone",
        ),
    ),
)

_READER = Prompt(
    "Reply to each question briefly, from its passage. If the passage does not say, estimate.",
    (
        (
            "Passage: Madrid: The city lies on the Manzanares and has 3.3 million residents.\n"
            "Question: How many people live in Madrid?\nReply:",
            "About 3.3 million.",
        ),
        (
            "Passage: Plum: The trees flower early in spring.\n"
            "Question: How much does a plum weigh?\nReply:",
            "About 50 g.",
        ),
    ),
)

_META_REASONER = Prompt(
    "Answer each question from the evidence, some of which may be wrong or beside the point. "
    "Reason in one line, then give one number, with its unit.",
    (
        (
            "Evidence:\nHow many people live in Madrid? About 3.3 million.\n"
            "When was Madrid founded? In the ninth century.\n"
            "How many people are there per vet in Spain? About 1,500.\n"
            "Question: How many vets work in Madrid?\nReasoning:",
            "3.3 million people / 1,500 people per vet = 2,200 vets.\nAnswer = 2,200",
        ),
        (
            "Evidence:\nHow fast does a tortoise walk? About 0.3 km/h.\n"
            "Question: How long would a tortoise take to walk 30 km?\nReasoning:",
            "30 km / 0.3 km/h = 100 hours.\nAnswer = 100 hours",
        ),
    ),
)


@dataclass(frozen=True)
class _Exchange:
    question: str
    reply: str
    passage: Passage | None

    @property
    def step(self) -> str:
        source = f"read: {self.passage.document}" if self.passage else "no passage found"
        return f"{self.question} {self.reply} ({source})"


def mcr_index(settings: Settings) -> FileIndex:
    """The index, or an error that needs no model to tell."""
    if settings.index is None:
        raise InputError("mcr needs --index, a folder that `fermi index` writes.")
    return open_index(settings.index)


def mcr(problem: Problem) -> Iterator[Findings]:
    evidence = _self_ask(problem, mcr_index(problem.settings))
    facts = "".join(f"{each.question} {each.reply}\n" for each in evidence)
    query = f"Evidence:\n{facts}Question: {problem.question}\nReasoning:"
    [reasoning] = _greedy_lines(problem, [_META_REASONER.asking(query)], REASONING_LIMIT)
    concluding = _META_REASONER.asking(query, f"{reasoning}\n{prose.ANSWER}")
    [answer] = _greedy_lines(problem, [concluding], prose.NUMBER_LIMIT)
    steps = filter(None, [*(each.step for each in evidence), reasoning, f"{prose.ANSWER} {answer}"])
    yield Findings([prose.prose_path(problem, tuple(steps), 1.0)])


def _self_ask(problem: Problem, index: FileIndex) -> list[_Exchange]:
    """N chains of up to L follow-ups, the first greedy. They advance together, in batches."""
    settings = problem.settings
    chains: list[list[_Exchange]] = [[] for _ in range(settings.iterations)]
    known: dict[str, _Exchange] = {}
    going = list(range(len(chains)))
    for _ in range(settings.depth):
        requests = [_asking(problem, chains[number], greedy=number == 0) for number in going]
        asked = {
            number: question
            for number, (line,) in zip(going, problem.ask(requests), strict=True)
            if (question := _follow_up(line, chains[number]))
        }
        new = [question for question in dict.fromkeys(asked.values()) if question not in known]
        known |= dict(zip(new, _read(problem, index, new), strict=True))
        for number, question in asked.items():
            chains[number].append(known[question])
        going = list(asked)
    return list(dict.fromkeys(each for chain in chains for each in chain if each.reply))


def _asking(problem: Problem, chain: Sequence[_Exchange], *, greedy: bool) -> Request:
    so_far = "".join(f"{FOLLOW_UP} {each.question}\nReply: {each.reply}\n" for each in chain)
    prompt = _SELF_ASK.asking(f"Question: {problem.question}\n", so_far or FOLLOW_UP)
    return Request(
        prompt, limit=LINE_LIMIT, temperature=0 if greedy else problem.settings.temperature
    )


def _follow_up(line: str, chain: Sequence[_Exchange]) -> str | None:
    """The chain's next question. None if it is done, or has begun to repeat itself."""
    line = one_line(line)
    if chain and not line.startswith(FOLLOW_UP):
        return None
    question = line.removeprefix(FOLLOW_UP).strip()
    return None if any(each.question == question for each in chain) else question


def _read(problem: Problem, index: FileIndex, questions: Sequence[str]) -> list[_Exchange]:
    """Answer each from the one passage that matches it best."""
    passages = [next(iter(index.search(question, 1)), None) for question in questions]
    prompts = [
        _READER.asking(f"Passage: {found.titled if found else 'none'}\nQuestion: {asked}\nReply:")
        for asked, found in zip(questions, passages, strict=True)
    ]
    return list(map(_Exchange, questions, _greedy_lines(problem, prompts, LINE_LIMIT), passages))


def _greedy_lines(problem: Problem, prompts: Sequence[Prompt], limit: int) -> list[str]:
    requests = [Request(prompt, limit=limit, temperature=0) for prompt in prompts]
    return [one_line(text) for (text,) in problem.ask(requests)]
