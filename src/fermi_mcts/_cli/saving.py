"""What `--save` and `--overwrite` do with an estimate."""

from pathlib import Path

from fermi_mcts._api import Estimate
from fermi_mcts._api.result import run_file
from fermi_mcts._cli.display import print_estimate
from fermi_mcts._errors import InputError
from fermi_mcts._files import Destination


def destination_for(save: Path | None, overwrite: bool) -> Destination | None:
    if overwrite and not save:
        raise InputError("--overwrite needs --save, which names the file.")
    return Destination(save, overwrite=overwrite) if save else None


def deliver(estimate: Estimate, destination: Destination | None, as_json: bool) -> None:
    """Save and print. Neither a closed pipe nor a full disk may lose the other copy."""
    try:
        if destination:
            destination.write(run_file(estimate))
    finally:
        print_estimate(estimate, as_json=as_json)
