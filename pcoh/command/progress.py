"""A line on the terminal that shows how long work is going."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from pcoh.algebra.budget import progress

_QUIET_SECONDS = 1.0


@contextmanager
def showing_progress() -> Iterator[None]:
    """Work that ends within a second, or does not write to a terminal, shows nothing and does not import Rich."""
    if not sys.stderr.isatty():
        yield
        return
    latest, done = ["working"], threading.Event()

    def note(activity: str, steps: int) -> None:
        latest[0] = f"{activity}: {steps:,}"

    def show() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as display:
            task = display.add_task(latest[0], total=None)
            while not done.wait(0.1):
                display.update(task, description=latest[0], refresh=True)

    thread = threading.Thread(target=show, daemon=True)
    token = progress.set(note)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        progress.reset(token)
