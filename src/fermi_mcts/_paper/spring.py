"""The SPRING baseline: retrieved passages, trained virtual tokens, the question, one answer."""

from collections.abc import Iterator
from pathlib import Path

from fermi_mcts._errors import SetupError
from fermi_mcts._inquiry.inquiry import Findings, Inquiry
from fermi_mcts._inquiry.settings import Settings
from fermi_mcts._knowledge.documents import Index, open_index
from fermi_mcts._paper import prose
from fermi_mcts._text import one_line

PASSAGES = 3


def spring_inputs(settings: Settings) -> tuple[Index, Path]:
    """The index and the checkpoint, or an error that needs no model to tell."""
    if settings.checkpoint is None:
        raise SetupError("spring needs --checkpoint, a file that `fermi train-spring` writes.")
    if not settings.checkpoint.is_file():
        raise SetupError(f"There is no checkpoint {settings.checkpoint}.")
    if settings.index is None:
        raise SetupError("spring needs --index, a folder that `fermi index` writes.")
    return open_index(settings.index), settings.checkpoint


def spring(inquiry: Inquiry) -> Iterator[Findings]:
    index, checkpoint = spring_inputs(inquiry.settings)
    name = inquiry.model.name
    if not inquiry.model.fingerprint.startswith("embedded"):
        raise SetupError(
            "spring cannot run on a server: it feeds the model embeddings, and a server takes "
            "only text. Use a Hugging Face name or a folder."
        )

    import torch

    from fermi_mcts._models.spring import ANSWER_LIMIT, load_frozen, load_tokens

    virtual = load_tokens(checkpoint, name)
    model = load_frozen(name)
    passages = index.search(inquiry.question, PASSAGES)
    context = model.context([passage.titled for passage in passages])
    if virtual.shape[1] != context.shape[1]:
        raise SetupError(f"{checkpoint} was trained for another model than {name} now is.")
    prompt = torch.cat([context, model.query(virtual, inquiry.question)])

    inquiry.admit([len(prompt) + ANSWER_LIMIT])
    text, cost = model.answer(prompt)
    inquiry.spend(cost)
    steps = (*(f"Read: {each.document}" for each in passages), f"{prose.ANSWER} {one_line(text)}")
    yield Findings([prose.prose_path(inquiry, steps, 1.0)])
