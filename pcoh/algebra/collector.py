"""Pausing Python's cycle collector.

Each of its passes walks every live object. While a term or a table of millions is being built it would take more time
than the work itself, and find next to nothing.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
