"""Compiling the core with Zig's C compiler, which pip can install.

The build hook runs this file before the package exists, so it imports nothing from the package.
"""

import hashlib
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).parent
FLAGS = ("-std=gnu11", "-O3", "-Wall", "-Wextra", "-Werror", "-fvisibility=hidden")
OLDEST_SYSTEMS = {"linux": "linux-gnu.2.17", "darwin": "macos.11.0", "win32": "windows-gnu"}
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


def sources() -> list[Path]:
    return sorted(SOURCE.rglob("*.c"))


def library_name() -> str:
    """It holds a hash of the source, so that a stale library is never loaded."""
    digest = hashlib.sha256(repr(FLAGS).encode())
    for file in sorted(SOURCE.rglob("*.[ch]"), key=Path.as_posix):
        digest.update(file.read_bytes())
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    return f"core-{_machine()}-{digest.hexdigest()[:12]}.{suffix}"


def compile_library(out: Path, target: str | None = None) -> None:
    """For any CPU of this machine's family, or for one of Zig's targets."""
    command = [sys.executable, "-m", "ziglang", "cc", "-target", target or _target(), *FLAGS]
    with tempfile.TemporaryDirectory() as folder:  # On Windows, other files are left beside it.
        built = Path(folder, out.name)
        command += ["-shared", "-fPIC", "-s", "-pthread", "-o", str(built), *map(str, sources())]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if run.returncode:
            raise RuntimeError(
                run.stderr.strip() or f"the compiler ended with status {run.returncode}"
            )
        out.unlink(missing_ok=True)  # Writing over it would crash a process that has it loaded.
        out.write_bytes(built.read_bytes())


def _machine() -> str:
    machine = platform.machine().lower()
    return MACHINES.get(machine, machine)


def _target() -> str:
    is_musl = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
    return f"{_machine()}-{'linux-musl' if is_musl else OLDEST_SYSTEMS.get(sys.platform, 'native')}"
