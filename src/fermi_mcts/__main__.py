"""The command's process. While it starts and ends, Ctrl-C stops it with no traceback."""

import gc
import os
import signal
from typing import Any

LIBRARY_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",  # NumPy's work is small, and its idle threads spin on our cores.
    "PYDANTIC_DISABLE_PLUGINS": "__all__",  # Finding them reads every package's metadata.
}


def main(**keywords: Any) -> int:
    usual = signal.getsignal(signal.SIGINT)
    silent = signal.SIG_DFL if usual is signal.default_int_handler else usual
    signal.signal(signal.SIGINT, silent)
    os.environ.update(LIBRARY_SETTINGS | os.environ)
    gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
    from fermi_mcts import _cli

    try:
        signal.signal(signal.SIGINT, usual)
        return _cli.main(**keywords)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGINT, silent)
        gc.freeze()  # Otherwise the exit walks them all once more.


# CPython keeps frames in blocks of 16 kB. It maps and unmaps a block for each call that crosses an
# edge, which nested imports do thousands of times. So large a frame gets a block with room for all.
main.__code__ = main.__code__.replace(co_stacksize=2**15)

if __name__ == "__main__":
    raise SystemExit(main())
