"""The functions of the package `pcoh`.

Each takes a program as source text, a `pathlib.Path`, or what `parse` or `load` gives; and these keywords:

- `language`: "ppcf", "cbv" or "cbpv", for source text;
- `set`: values for parameters, put in before anything is solved;
- `budget`: how many states a search may visit before it settles for bounds;
- `digits`: how closely to enclose a value that is not exact.
"""

import os
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.numbers import to_sympy
from pcoh.api.denotations import denotation
from pcoh.api.ground import Probabilities
from pcoh.api.listings import Steps
from pcoh.api.subject import Settings, Source, Subject, budget_of, program_of, require_count, settings_of
from pcoh.errors import PcohError
from pcoh.semantics.meaning.methods import is_stochastic
from pcoh.semantics.syntax import Program, parse, show
lazy from pcoh.api.adequacy import Adequacy
lazy from pcoh.api.certificates import Verification
lazy from pcoh.api.certify import write_certificate
lazy from pcoh.api.equations import Equations
lazy from pcoh.api.equivalence import Equivalence
lazy from pcoh.api.explanation import Explanation
lazy from pcoh.api.graphs import ReductionGraph
lazy from pcoh.api.invariance import Invariance
lazy from pcoh.api.measures import MeasureProbabilities
lazy from pcoh.api.runs import Runs
lazy from pcoh.api.weighted import StatisticalAdequacy, WeightedRuns
lazy from pcoh.proofs.equivalence import equivalence
lazy from pcoh.proofs.testing_terms import TestingTerms, terms_for
lazy from pcoh.semantics.checking.composition import apply_context
lazy from pcoh.semantics.compiler.readback import read_back
lazy from pcoh.semantics.reduction import graph, steps
lazy from pcoh.semantics.reduction.sampler import sample


def denote(
    program: Source,
    *,
    language: str | None = None,
    set: Settings = None,
    normalize: bool = False,
    reading: str = "eager",
    budget: int | None = None,
    digits: int | None = None,
) -> Any:
    """⟦M⟧: a `GroundDenotation` for a closed program of ground type, and a `FunctionDenotation` for any other.

    Scores are part of the measure, unless `reading` is "lazy": that gives a distribution on (weight, result).

    >>> denote("coin + coin")[1]
    1/2
    """
    return denotation(Subject.of(program, language, set, budget, digits), normalize, reading)


def equations(
    program: Source,
    *,
    language: str | None = None,
    set: Settings = None,
    budget: int | None = None,
    digits: int | None = None,
) -> Equations:
    """The polynomial equations whose least solution is ⟦M⟧, with unknowns named after the source."""
    return Equations(Subject.of(program, language, set, budget, digits))


def prob(
    program: Source,
    *,
    steps: int | None = None,
    language: str | None = None,
    set: Settings = None,
    normalize: bool = False,
    budget: int | None = None,
    digits: int | None = None,
) -> Probabilities:
    """Prob∞(M, ·), or with `steps` Probⁿ(M, ·), from the reduction rules alone."""
    require_count("steps", 0 if steps is None else steps, 0)
    subject = Subject.of(program, language, set, budget, digits)
    result = Probabilities(subject, steps=steps)
    if subject.core.is_continuous:
        result = MeasureProbabilities(subject, steps=steps)
    result._meaning  # noqa: B018  (a program that cannot be run is refused here)
    return result.normalized() if normalize else result


def adequacy(
    program: Source,
    *,
    language: str | None = None,
    set: Settings = None,
    budget: int | None = None,
    digits: int | None = None,
) -> Adequacy:
    """Compares ⟦M⟧ with Prob∞(M, ·), each found without the other."""
    subject = Subject.of(program, language, set, budget, digits)
    if subject.core.is_continuous:
        return StatisticalAdequacy(subject)
    return Adequacy(subject)


def invariance(
    program: Source,
    *,
    entries: int = 30,
    language: str | None = None,
    set: Settings = None,
    budget: int | None = None,
    digits: int | None = None,
) -> Invariance:
    """Compares ⟦M⟧ with Σ Prob(M, N)·⟦N⟧: as wholes where it can, and otherwise at the first non-zero `entries`."""
    require_count("entries", entries, 1)
    return Invariance(Subject.of(program, language, set, budget, digits), entries)


def explain(
    program: Source,
    *,
    language: str | None = None,
    set: Settings = None,
    budget: int | None = None,
    digits: int | None = None,
) -> Explanation:
    """The derivation of ⟦M⟧: the unknowns, their equations, why the solution is the least, and what follows."""
    return Explanation(Subject.of(program, language, set, budget, digits))


def certify(
    program: Source,
    out: str | os.PathLike[str],
    *,
    language: str | None = None,
    set: Settings = None,
    budget: int | None = None,
    digits: int | None = None,
) -> None:
    """Writes to the file `out` the equations of ⟦M⟧, their solution, and the evidence that it is the least."""
    write_certificate(Subject.of(program, language, set, budget, digits), out)


def verify(path: str | os.PathLike[str]) -> Verification:
    """Checks the certificate in a file. The result is true if it is valid; one that cannot be read is an error."""
    return Verification.of_file(path)


def equivalent(
    left: Source,
    right: Source,
    *,
    language: str | None = None,
    set: Settings = None,
    budget: int | None = None,
    digits: int | None = None,
) -> Equivalence:
    """Contextual equivalence: "equivalent" with a proof, "distinguished" with a context, or "unknown"."""
    programs = program_of(left, language), program_of(right, language)
    return Equivalence(equivalence(*programs, settings_of(set), budget_of(budget, digits)))


def assert_equivalent(left: Source, right: Source, **options: Any) -> None:
    """Raises AssertionError, with the context that tells them apart, unless the two are proved equivalent."""
    __tracebackhide__ = True
    verdict = equivalent(left, right, **options)
    if verdict.verdict != "equivalent":
        raise AssertionError(str(verdict))


def testing_terms(program: Source, point: object, *, language: str | None = None) -> TestingTerms:
    """The programs P(a) and T(a) for a web point of the program's type: `.play` plays it, and `.test` tests for it."""
    return terms_for(Subject.of(program, language, None).typed, point)


testing_terms.__test__ = False  # type: ignore[attr-defined]  # pytest collects whatever is imported under such a name


def in_context(context: Source, program: Source, *, language: str | None = None) -> Program:
    """The context applied to the program: to its thunk in pCBPV, and with its variables as leading arguments."""
    inner = program_of(program, language)
    return apply_context(program_of(context, inner.language), inner)


def run(
    program: Source,
    runs: int = 1000,
    *,
    seed: int = 0,
    steps: int | None = None,
    language: str | None = None,
    set: Settings = None,
) -> Runs | WeightedRuns:
    """Samples `runs` runs of at most `steps` steps each. One seed always gives the same runs."""
    require_count("runs", runs, 1)
    require_count("steps", 0 if steps is None else steps, 0)
    subject = Subject.of(program, language, set)
    if subject.core.is_continuous or not is_stochastic(subject.core):
        return WeightedRuns(subject, runs, seed, steps)
    return Runs(subject, seed=seed, _samples=sample(subject.typed, runs, seed, steps))


def step(program: Source, *, language: str | None = None, set: Settings = None) -> list[tuple[Program, Any]]:
    """Each term that one step can lead to, with its probability. A normal form leads to itself."""
    typed = Subject.of(program, language, set).typed
    try:
        return Steps((parse(show(term), language=typed.language), to_sympy(p)) for term, p in steps.step(typed))
    except Exhausted as stop:
        raise PcohError(str(stop)) from None


def reduction_graph(program: Source, terms: int = 1000, *, language: str | None = None, set: Settings = None) -> Any:
    """The first `terms` terms that the program reaches, as a `networkx.DiGraph` with a `probability` on each edge."""
    require_count("terms", terms, 1)
    return ReductionGraph(graph.reduction_graph(Subject.of(program, language, set).typed, terms))


def translate(program: Source, *, language: str | None = None, set: Settings = None) -> Program:
    """The pCBPV program that a program by name or by value is translated into."""
    subject = Subject.of(program, language, set)
    return parse(show(read_back(subject.core, subject.typed.parameters)), language="cbpv")
