"""The two streams. Results go to standard output, and all else to standard error."""

from rich.console import Console

from fermi_mcts._text import one_line

# Without markup and emoji codes, a user's or a model's text is only ever text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def complain(message: str) -> None:
    err.print(f"fermi: {one_line(message)}", style="red", soft_wrap=True)


def remark(message: str) -> None:
    err.print(one_line(message), style="dim", soft_wrap=True)


def report_line(message: str) -> None:
    out.print(one_line(message), soft_wrap=True)
