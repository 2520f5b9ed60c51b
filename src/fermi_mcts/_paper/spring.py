"""The SPRING baseline: retrieved passages, trained virtual tokens, the question, one answer."""

import threading
from collections.abc import Iterator

from fermi_mcts._documents import FileIndex, open_index
from fermi_mcts._errors import SetupError
from fermi_mcts._extras import require_extra
from fermi_mcts._models import traits_of
from fermi_mcts._paper import prose
from fermi_mcts._search.paths import Findings
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.settings import Settings
from fermi_mcts._text import one_line

PASSAGES = 3

_ONE_AT_A_TIME = threading.Lock()
"""A run's threads share one frozen model, and must not each load a copy."""


QUANTITY = r"""
start: " " /[$€£]/? NUMBER EXPONENT? ("%" | WORD~0..3) "."? "\n"?
NUMBER: WHOLE /\.[0-9]{1,3}/? | /0\.0{0,8}[1-9][0-9]{0,2}/
WHOLE: /[1-9][0-9]{0,2}(,[0-9]{3}){1,4}/ | /[1-9][0-9]{0,14}/
EXPONENT: /(e| [x×] 10\^)-?[0-9]{1,2}/
WORD: / [A-Za-z°µ][A-Za-z\/^²³23]{0,14}/
"""
"""A positive number and its unit. SPRING learns to copy its answer out of a passage, and a Fermi
question's passages seldom hold one. Left free, the model then writes a phrase, or nothing."""


def passages_index(settings: Settings) -> FileIndex:
    """The index, or an error that needs no model to tell."""
    require_extra("torch", "SPRING")
    if settings.index is None:
        raise SetupError("This method needs --index, a folder that `fermi index` writes.")
    return open_index(settings.index)


def spring_inputs(settings: Settings) -> FileIndex:
    if settings.checkpoint is None:
        raise SetupError("spring needs --checkpoint, a file that `fermi train-spring` writes.")
    if not settings.checkpoint.is_file():
        raise SetupError(f"There is no checkpoint {settings.checkpoint}.")
    return passages_index(settings)


def spring(problem: Problem) -> Iterator[Findings]:
    """With no checkpoint it is SPRING's control: the same prompt, less the virtual tokens."""
    if not problem.model.fingerprint.startswith("embedded"):
        raise SetupError(
            f"{problem.method} cannot run on a server: it feeds the model embeddings, and a server "
            "takes only text. Use a Hugging Face name or a folder."
        )
    with _ONE_AT_A_TIME:
        steps = _read_and_answer(problem)
    yield Findings([prose.prose_path(problem, steps, 1.0)])


def _read_and_answer(problem: Problem) -> prose.Steps:
    import torch

    from fermi_mcts._models.spring import ANSWER_LIMIT, load_frozen, load_tokens

    settings, name = problem.settings, problem.model.name
    trained = load_tokens(settings.checkpoint, name) if settings.checkpoint else None
    model = load_frozen(name, traits_of(problem.model).device)
    passages = passages_index(settings).search(problem.question, PASSAGES)
    context = model.context([passage.titled for passage in passages])
    virtual = context[:0] if trained is None else trained
    if virtual.shape[1] != context.shape[1]:
        raise SetupError(f"{settings.checkpoint} was trained for another model than {name} now is.")
    prompt = torch.cat([context, model.query(virtual, problem.question)])

    problem.admit([len(prompt) + ANSWER_LIMIT])
    text, cost = model.answer(prompt, grammar=QUANTITY if settings.force_number else None)
    problem.spend(cost)
    return *(f"Read: {each.document}" for each in passages), f"{prose.ANSWER} {one_line(text)}"
