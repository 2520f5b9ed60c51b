"""What can go wrong with a unit or a formula."""

from fermi_mcts._errors import InputError


class UnitError(InputError):
    """A unit is unknown, or does not measure what it has to."""


class FormulaError(InputError):
    """A formula is malformed, or has no finite value."""


def quoted(text: str, limit: int = 40) -> str:
    """Untrusted text, made safe for a one-line message: short, with control codes escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
