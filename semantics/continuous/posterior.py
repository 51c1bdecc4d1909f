"""`norm M`: the runs of M, each divided by the evidence. The evidence may depend on variables from outside."""

from functools import partial

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.integration.constants import finite_part, given, number, refined_sign
from pcoh.algebra.integration.functions import simplified
from pcoh.algebra.integration.pieces import (
    Case,
    Piecewise,
    Region,
    cases,
    constant,
    in_order,
    piecewise,
    product,
    variables_of,
)
from pcoh.algebra.integration.reals import ONE, Atom, Real, total
from pcoh.algebra.numbers import Bounds, enclosure, multiply
from pcoh.semantics.continuous.domains import no_posterior
from pcoh.semantics.continuous.paths import Path
from pcoh.semantics.continuous.process import Config, Head
from pcoh.semantics.continuous.steps import Edges, times
lazy from pcoh.semantics.continuous.explore import Explorer, Finals

DEEPEST = 50


def normalised(explorer: Explorer, config: Config, fixed: frozenset[Atom], lazy: bool) -> Edges:
    _, callee, continuation, span = config.state
    steps, shared = explorer.steps, explorer.process.variables(callee)
    if callee not in explorer.posteriors:
        if explorer.depth >= DEEPEST:
            raise Exhausted(f"`norm` is nested more than {DEEPEST} deep")
        before = steps.conserving
        explorer.depth += 1
        try:
            finals = explorer.finals(callee, work=explorer.budget.states // 5)
        finally:
            explorer.depth -= 1
        explorer.posteriors[callee] = finals, _evidence(explorer, finals, shared)
        steps.conserving = before
    finals, evidence = explorer.posteriors[callee]
    if lazy and not all(end.has_returned or end.state[0] is Head.FAILED for end in finals):
        # The caller would go on with them, and take their scores for its own.
        raise Exhausted("the runs of a `norm` do not close")
    edges: Edges = []
    stack = explorer.process.push(continuation, config.stack)
    for region, scale in cases(partial(_inverse, evidence, explorer.budget)):
        caller = config._replace(factors=times(config.factors, constant(ONE, region)))
        # An error inside comes first: it is why the evidence is missing.
        errors = {end: w for end, w in finals.items() if end.state[0] is Head.FAILED}
        if isinstance(scale, str):
            failure = Config((Head.FAILED, no_posterior(scale, span).message, span), None, caller.factors)
            edges += [e for end, w in errors.items() for e in steps.grafted(caller, stack, end, w, shared, fixed)]
            edges += steps.settled(config, failure, ONE, fixed)
        else:
            edges += [
                e for end, w in finals.items() for e in steps.grafted(caller, stack, end, w * scale, shared, fixed)
            ]
    return edges


def _evidence(explorer: Explorer, finals: Finals, shared: frozenset[Atom]) -> Piecewise:
    pieces: list[tuple[Region, Real]] = []
    for end, weight in finals.items():
        if end.state[0] is Head.FAILED:
            continue
        if not end.has_returned:
            if shared:
                raise Exhausted("the evidence of a `norm` depends on variables, and its runs do not close")
            most = multiply(
                number(weight * explorer.integrator.integral(end.factors), Budget(1)),
                explorer.process.outlook(end).ceiling,
            )
            pieces += constant(given(Bounds(fmpq(), enclosure(most, Budget.digits).upper, explorer.reason)))
            continue
        function = constant(weight)
        for factor in sorted(end.factors, key=hash):
            if shared.isdisjoint(variables_of(factor)):
                factor = constant(explorer.integrator.integral([factor]))
            elif not variables_of(factor := explorer.integrator.reduced(factor, shared)) <= shared:
                raise Exhausted("the evidence of a `norm` depends on variables, and has no closed form that was found")
            function = product(function, factor)
        pieces += function
    return piecewise(pieces)


def _inverse(evidence: Piecewise, budget: Budget, case: Case) -> Real | str:
    """1 over the evidence; or what it is, if it has no inverse."""
    pieces = sorted(evidence, key=hash)
    value, unbounded = finite_part(
        total(w for region, w in pieces if all(case.holds(g.real, g.strict) for g in in_order(region)))
    )
    for part, name, bad in (unbounded, "infinite", False), (value, "zero", True):
        if part.variables:
            vanishes = Path(case, frozenset()).is_zero(part)
        elif (side := refined_sign(part, budget)) is None:
            raise Exhausted(f"the evidence of a `norm` may be {name}")
        else:
            vanishes = side == 0
        if vanishes == bad:
            return name
    return 1 / simplified(value)
