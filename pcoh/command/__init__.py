"""The command `pcoh`."""

import io
import os
import sys
from collections.abc import Sequence

lazy from pcoh.algebra.budget import Exhausted
lazy from pcoh.command import commands
lazy from pcoh.command.options import read_options
lazy from pcoh.command.progress import showing_progress
lazy from pcoh.errors import PcohError

INTERRUPTED = 130
BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        print("pcoh: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has all it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _run(arguments: Sequence[str] | None) -> int:
    options = read_options(arguments)

    try:
        with showing_progress():
            text, status = getattr(commands, options.command)(options)
    except PcohError as error:
        print(error if error.span else f"pcoh: {error}", file=sys.stderr)
        return BAD_INPUT
    except (Exhausted, MemoryError) as stop:
        print(f"pcoh: no answer was found: {str(stop) or 'there is not enough memory'}", file=sys.stderr)
        return BAD_INPUT
    print(text, flush=True)
    return int(status)
