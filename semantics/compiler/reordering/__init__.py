"""Variable elimination, as a transformation of programs.

The model is commutative, so statements that do not depend on each other may run in either order, and any run of them
may be moved into a procedure. Calls are tabled by their inputs, and such a procedure returns only what is needed later:
it is a factor whose other variables have been summed out.

`hazards` finds what has to stay behind a guard, `opening` turns nested code into sequences, `clusters` eliminates the
variables of one sequence in an order from `orders`, and `nesting` writes the resulting tree as code again.
"""

from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.liveness import Liveness
from pcoh.semantics.compiler.reordering.hazards import Hazards
from pcoh.semantics.compiler.reordering.nesting import Nesting
from pcoh.semantics.compiler.reordering.opening import opened
from pcoh.semantics.compiler.reordering.orders import ORDERS
from pcoh.semantics.compiler.width import Width
from pcoh.trampoline import run

# The estimates are rough, so a new order has to promise this many times fewer states.
GAIN = 4


def reorder(main: f.Procedure, written: Width) -> None:
    """Gives the wide procedures new bodies, if that makes the program narrower.

    They change all together or not at all, since what one of them drops as dead may depend on the others.
    """
    wide = written.wide()
    best, fewest = [procedure.body for procedure in wide], sum(written.states.values()) / GAIN
    hazards = Hazards(main)
    sequences = [opened(procedure, hazards) for procedure in wide]
    _install(wide, sequences)
    sizes = Width(main, written.sizes)
    liveness, hazards = Liveness(main), Hazards(main)
    for order in ORDERS:
        nesting = Nesting(liveness, hazards, sizes, order)
        bodies = [run(nesting.block(body)) for body in sequences]
        _install(wide, bodies)
        width = Width(main, sizes.sizes)
        if sum(width.states.values()) < fewest:
            best, fewest = bodies, sum(width.states.values())
        if width.is_narrow():
            break
    _install(wide, best)


def _install(procedures: list[f.Procedure], bodies: list[f.Block]) -> None:
    for procedure, body in zip(procedures, bodies, strict=True):
        procedure.body = body
