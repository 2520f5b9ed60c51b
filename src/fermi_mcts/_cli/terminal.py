"""The two streams. Results go to standard output, and all else to standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

from fermi_mcts._text import one_line

# Without markup and emoji codes, a user's or a model's text is only ever text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def complain(message: str) -> None:
    err.print(f"fermi: {one_line(message)}", style="red", soft_wrap=True)


def remark(message: str) -> None:
    err.print(one_line(message), style="dim", soft_wrap=True)


class Remarks(logging.Handler):
    """Shows the library's notices, such as a download, as remarks."""

    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


@contextmanager
def training_progress() -> Iterator[Callable[[int, int, float], None]]:
    """Yields what to call with each step's number, the number of steps, and the loss."""
    from rich.progress import Progress  # Every command imports this file, and few train.

    try:
        with Progress(console=err, transient=True) as progress:
            task = progress.add_task("Training", total=None)

            def show(step: int, steps: int, loss: float) -> None:
                about = f"Step {step} of {steps}, loss {loss:.3f}"
                progress.update(task, completed=step, total=steps, description=about)
                if not err.is_terminal:
                    remark(about)

            yield show
    except KeyboardInterrupt:
        complain("Interrupted. The same command resumes the training.")
        raise
