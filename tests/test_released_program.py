import subprocess
import sys
from pathlib import Path

from conftest import SMALL_MODEL


def test_a_program_written_against_the_first_release_runs_unchanged(tmp_path):
    program = Path(__file__).with_name("released_program.py")
    ran = subprocess.run(
        [sys.executable, program, SMALL_MODEL],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.stdout.endswith("It ran.\n"), ran.stderr
