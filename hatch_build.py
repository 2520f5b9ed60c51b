"""Compiles the engine's core into the wheel. If that fails, a first question says why."""

import runpy
import sysconfig
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CORE = "src/fermi_mcts/_models/engine/core"


class CoreHook(BuildHookInterface):
    def initialize(self, version, build_data):
        compiler = runpy.run_path(str(Path(self.root, CORE, "compiler.py")))
        library = f"{CORE}/{compiler['library_name']()}"
        try:
            compiler["compile_library"](Path(self.root, library))
        except (OSError, RuntimeError) as error:
            self.app.display_warning(f"The engine's core could not be compiled: {error}")
            return
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["artifacts"].append(library)
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
