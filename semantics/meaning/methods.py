"""Which method solves a closed ground computation."""

from dataclasses import replace

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Machine
from pcoh.semantics.meaning.ground import Ground
from pcoh.semantics.meaning.values import Points


def is_stochastic(program: c.Core) -> bool:
    return all(effect.name != "score" for effect in program.effects)


def is_continuous(program: c.Core) -> bool:
    return any(effect.name not in ("flip", "rand", "weigh", "score") for effect in program.effects)


def ground_meaning(program: c.Core, budget: Budget, enclosing: bool = True) -> Ground:
    """Without `enclosing`, a program that no exact method closes raises Exhausted."""
    if is_continuous(program):
        from pcoh.semantics.continuous.meaning import continuous_meaning

        return continuous_meaning(program, budget, enclosing)
    main, stochastic = flatten(program), is_stochastic(program)
    try:
        machine = Machine(main)
        table = machine.table(machine.start())
        if not table.explore(budget.states):
            raise Exhausted(table.reason(budget.states))
        return Ground(by_point(table.solve(budget.digits, stochastic)))
    except Exhausted as stop:
        if not enclosing:
            raise
        reason = str(stop)
    from pcoh.algebra.chains.enclose import enclose

    del machine, table
    return Ground(by_point(enclose(Machine(main).start(), budget, reason, stochastic)))


def by_point(distribution: Distribution) -> Distribution:
    points = Points()
    return replace(distribution, outcomes={points.of(value): n for value, n in distribution.outcomes.items()})
