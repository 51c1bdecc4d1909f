"""⟦M⟧ for a closed ground program that uses the reals."""

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.semantics.compiler import core as c
from pcoh.semantics.continuous.coins import with_coins
from pcoh.semantics.continuous.compiled import Compiled
from pcoh.semantics.continuous.measure import Measure
from pcoh.semantics.meaning.ground import Ground
from pcoh.semantics.meaning.methods import ground_meaning


def continuous_meaning(program: c.Core, budget: Budget, enclosing: bool = True) -> Ground:
    """Without `enclosing`, a program with runs that had to be cut raises Exhausted."""
    program = with_coins(program)
    if not program.is_continuous:
        return ground_meaning(program, budget, enclosing)
    measure = Measure(Compiled(program), budget)
    if measure.cuts and not enclosing:
        raise Exhausted(measure.reason)
    return measure
