"""Exact denotational semantics of probabilistic programs, in probabilistic coherence spaces.

>>> import pcoh
>>> pcoh.denote("fix (\\\\t. if flip then () else (t; t; t))").mass
-1/2 + sqrt(5)/2
"""

lazy import pcoh.model as model  # noqa: F401
lazy from pcoh.algebra.bounds import Bounds
lazy from pcoh.api.entry import (
    adequacy,
    assert_equivalent,
    certify,
    denote,
    equations,
    equivalent,
    explain,
    in_context,
    invariance,
    prob,
    reduction_graph,
    run,
    step,
    testing_terms,
    translate,
    verify,
)
lazy from pcoh.errors import PcohError
lazy from pcoh.notebook.exercises import mark
lazy from pcoh.notebook.magics import load_ipython_extension
lazy from pcoh.notebook.sliders import slider
lazy from pcoh.plots.choice import plot
lazy from pcoh.semantics.syntax import Program, load, parse

__all__ = [
    "Bounds",
    "PcohError",
    "Program",
    "adequacy",
    "assert_equivalent",
    "certify",
    "denote",
    "equations",
    "equivalent",
    "explain",
    "in_context",
    "invariance",
    "load",
    "load_ipython_extension",
    "mark",
    "parse",
    "plot",
    "prob",
    "reduction_graph",
    "run",
    "slider",
    "step",
    "testing_terms",
    "translate",
    "verify",
]
