"""The command, run in this process."""

import contextlib
import io
import json
from typing import NamedTuple

from pcoh.command import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


def command(*words):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    return Done(status, out.getvalue(), err.getvalue())


def answer(*words):
    done = command(*words, "--json")
    assert done.out, done.err
    return json.loads(done.out)
