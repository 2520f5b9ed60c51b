"""A known quantity, and where it comes from."""

from dataclasses import dataclass
from typing import Literal

from fermi_mcts._quantities import Quantity


@dataclass(frozen=True)
class Fact:
    """A constant is a published value; an almanac entry is rounded and unchecked."""

    name: str
    quantity: Quantity
    source: Literal["constant", "almanac"]
