"""Which picture fits what."""

import os
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

lazy from networkx import DiGraph

from pcoh.api.adequacy import Adequacy
from pcoh.api.denotations import denotation
from pcoh.api.equations import Equations
from pcoh.api.function import FunctionDenotation
from pcoh.api.ground import GroundResult, Probabilities
from pcoh.api.report import Report
from pcoh.api.result import Result, rows_of
from pcoh.api.runs import Runs
from pcoh.api.subject import Settings, Subject
from pcoh.errors import PcohError, abridged
from pcoh.model.kleisli import Kleisli
from pcoh.model.spaces import Space
from pcoh.semantics.syntax import Program
lazy from pcoh.api.entry import reduction_graph
lazy from pcoh.api.measures import MeasureResult
lazy from pcoh.api.weighted import WeightedRuns
lazy from pcoh.plots import distributions, functions, iteration, measures, parameters, reductions, spaces
lazy from pcoh.plots.canvas import Picture

KINDS = ("distribution", "reductions", "space", "function", "iteration", "parameter", "convergence")


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise PcohError(f"this needs {module}, which the `{extra}` extra brings: `pip install '.[{extra}]'` in a clone")


def plot(
    thing: Any,
    kind: str | None = None,
    *,
    steps: int | None = None,
    terms: int | None = None,
    language: str | None = None,
    set: Settings = None,
) -> Picture:
    """A picture of a program, a result, a space, a morphism of Pcoh_! or a reduction graph, as a Matplotlib figure.

    `kind` is one of `KINDS`, and by default the one that fits. `steps` is how far "iteration" and "convergence" go, and
    `terms` how many terms "reductions" shows. `language` and `set` are for a program.
    """
    require("matplotlib", "plot")
    if kind not in (None, *KINDS):
        raise PcohError(f"there is no picture `{abridged(str(kind))}`; there are {', '.join(KINDS)}")
    if isinstance(thing, str | os.PathLike | Program):
        return _of_program(Subject.of(thing, language, set), None, kind, steps, terms)
    if language or set:
        raise PcohError("`language` and `set` are for a program, and this is not one")
    if isinstance(thing, Result):
        return _of_program(thing._subject, thing, kind, steps, terms)
    if isinstance(thing, Space) and kind in (None, "space"):
        return spaces.polars(thing)
    if isinstance(thing, Kleisli) and kind in (None, "function"):
        return functions.function(thing)
    if isinstance(thing, DiGraph) and "reason" in thing.graph and kind in (None, "reductions"):
        return reductions.reductions(thing)
    raise PcohError(f"there is no {kind + ' ' if kind else ''}picture of a value of type {type(thing).__name__}")


def _fitting(result: Result) -> str:
    match result:
        case Equations():
            return "iteration"
        case Adequacy() | Probabilities(steps=int()) if not result._subject.parameters:
            return "convergence"
        case FunctionDenotation():
            return "function"
        case GroundResult() if result._subject.parameters:
            return "parameter"
    return "distribution"


def _of_program(
    subject: Subject, result: Result | None, kind: str | None, steps: int | None, terms: int | None
) -> Picture:
    if kind is None:
        kind = _fitting(result := denotation(subject) if result is None else result)
    if kind in ("reductions", "convergence") and subject.arguments:
        raise PcohError("a denotation that was applied to arguments is not a term, and has no reductions")
    match kind:
        case "reductions":
            count = reductions.TERMS if terms is None else terms
            return reductions.reductions(reduction_graph(subject.program, count, set=subject.settings))
        case "convergence":
            return distributions.convergence(
                subject, result.steps if isinstance(result, Probabilities) and steps is None else steps
            )
        case "iteration":
            return iteration.iteration(result if isinstance(result, Equations) else Equations(subject), steps)
        case "space":
            return spaces.polars(FunctionDenotation(subject).space)
        case "distribution" if isinstance(result, Runs):
            counts = result.report()
            return distributions.distribution(replace(counts, totals=[replace(row, bar=True) for row in counts.totals]))
        case "distribution" if isinstance(result, WeightedRuns):
            return measures.estimate(result)
    shown = result if isinstance(result, GroundResult | FunctionDenotation) else denotation(subject)
    if isinstance(shown, FunctionDenotation) != (kind == "function"):
        raise PcohError(f"there is no {kind} picture of a program of type {shown.type}", subject.program.span)
    if isinstance(shown, FunctionDenotation):
        if functions.is_drawn(shown.morphism):
            return functions.function(shown.morphism)
        entries = rows_of(shown._listing[0], bar=True)
        return distributions.distribution(Report(f"The smallest entries of ⟦M⟧ : {shown.type}", "", entries))
    if kind == "parameter":
        return parameters.against_parameter(shown)
    if isinstance(shown, MeasureResult) and shown.type in ("real", "F real") and not shown.complete:
        return measures.measure(shown)
    return distributions.distribution(shown.report())
