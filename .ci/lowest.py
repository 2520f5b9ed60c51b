"""Print each dependency at the lowest version that pyproject.toml allows, but for PyTorch."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
pins = [each.replace(">=", "==") for each in project["dependencies"]]
print("\n".join(pin for pin in pins if not pin.startswith("torch")))
