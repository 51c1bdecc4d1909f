"""Exact denotational semantics of probabilistic programs, in probabilistic coherence spaces.

>>> import pcoh
>>> pcoh.denote("fix (\\\\t. if flip then () else (t; t; t))").mass
-1/2 + sqrt(5)/2
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pcoh.algebra.bounds import Bounds as Bounds
    from pcoh.api.entry import *  # noqa: F403
    from pcoh.errors import PcohError as PcohError
    from pcoh.notebook.exercises import mark as mark
    from pcoh.notebook.magics import load_ipython_extension as load_ipython_extension
    from pcoh.notebook.sliders import slider as slider
    from pcoh.plots.choice import plot as plot
    from pcoh.semantics.syntax import Program as Program
    from pcoh.semantics.syntax import load as load
    from pcoh.semantics.syntax import parse as parse

# A name is imported when it is first used, so that the command pays only for what it runs.
_HOMES = {
    "pcoh.algebra.bounds": "Bounds",
    "pcoh.api.entry": (
        "adequacy assert_equivalent certify denote equations equivalent explain invariance prob reduction_graph"
        " run step translate verify in_context testing_terms"
    ),
    "pcoh.errors": "PcohError",
    "pcoh.notebook.exercises": "mark",
    "pcoh.notebook.magics": "load_ipython_extension",
    "pcoh.notebook.sliders": "slider",
    "pcoh.plots.choice": "plot",
    "pcoh.semantics.syntax": "Program load parse",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name == "model":
        return import_module("pcoh.model")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'pcoh' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "model"]
