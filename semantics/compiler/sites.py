"""Program points. A state is the head of a site, followed by the values of the site's variables."""

from collections import defaultdict
from functools import cached_property

from pcoh.algebra.components import components
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Variable
from pcoh.semantics.compiler.liveness import Liveness
from pcoh.semantics.compiler.sums import Parameter, accumulators, carries
from pcoh.semantics.syntax.terms import node
from pcoh.semantics.syntax.types import NAT

_LONGEST_ADDITIVE = 12


@node
class Site:
    """The statements of `block` from `start` on, whose result goes to the site `then`, or else is returned.

    A site that receives a result has it as its last variable.
    """

    procedure: f.Procedure
    block: f.Block
    start: int
    then: Site | None
    variables: list[Variable]

    @property
    def is_entry(self) -> bool:
        return self.block is self.procedure.body and self.start == 0


class Sites:
    def __init__(self, main: f.Procedure) -> None:
        self.liveness = Liveness(main)
        self.size = sum(procedure.body.size for procedure in self.liveness.procedures)
        self._sites: dict[tuple[f.Block, int], Site] = {}
        self._closures: dict[f.Procedure, Site] = {}

    def entry(self, procedure: f.Procedure) -> Site:
        if (procedure.body, 0) not in self._sites:
            variables = [x for x in self.liveness.needed(procedure, procedure.parameters) if isinstance(x, Variable)]
            self._sites[procedure.body, 0] = Site(procedure, procedure.body, 0, None, variables)
        return self._sites[procedure.body, 0]

    def closure(self, procedure: f.Procedure) -> Site:
        """The entry for callers that do not know the procedure, and so pass every argument."""
        if procedure not in self._closures:
            variables = [*self.liveness.captured(procedure), *procedure.parameters]
            site = self.entry(procedure)
            if variables != site.variables:
                site = Site(procedure, f.Block([], f.Jump(procedure, procedure.parameters)), 0, None, variables)
            self._closures[procedure] = site
        return self._closures[procedure]

    def branch(self, procedure: f.Procedure, block: f.Block, then: Site | None) -> Site:
        if (block, 0) not in self._sites:
            self._sites[block, 0] = Site(procedure, block, 0, then, self._live(self.liveness.free[block], then))
        return self._sites[block, 0]

    def after(self, procedure: f.Procedure, block: f.Block, index: int, then: Site | None) -> Site:
        """The site that receives the result of a statement."""
        if (block, index + 1) not in self._sites:
            statement = block.statements[index]
            variables = [*self._live(self.liveness.after(block, statement), then), statement.variable]
            self._sites[block, index + 1] = Site(procedure, block, index + 1, then, variables)
        return self._sites[block, index + 1]

    def _live(self, own: set[Variable] | frozenset[Variable], then: Site | None) -> list[Variable]:
        return self.liveness.ordered(own.union(then.variables[:-1]) if then else own)

    def is_deterministic(self, procedure: f.Procedure) -> bool:
        """Whether a procedure makes no choice, unless through a thunk."""
        return procedure not in self._drawing

    @cached_property
    def _drawing(self) -> set[f.Procedure]:
        callers: dict[f.Procedure | None, list[f.Procedure]] = defaultdict(list)
        for procedure in self.liveness.procedures:
            for step in f.walk(procedure.body):
                if isinstance(step, (f.Jump, f.Effect)):
                    callers[step.procedure if isinstance(step, f.Jump) else None].append(procedure)
        return {procedure for part in components(callers[None], callers.__getitem__) for procedure in part}

    def is_straight(self, site: Site) -> bool:
        """Whether a site returns in one move, with no choice and no call."""
        statements = site.block.statements
        if site.then or len(statements) - site.start > _LONGEST_ADDITIVE:
            return False
        rest = [statement.step for statement in statements[site.start :]]
        return isinstance(site.block.tail, f.Return) and all(map(f.is_straight, rest))

    def is_additive(self, site: Site) -> bool:
        """Whether a site only adds the nat that it receives to a result that does not depend on it."""
        if not site.start or site.then or len(site.block.statements) - site.start > _LONGEST_ADDITIVE:
            return False
        received, tail = site.variables[-1], site.block.tail
        adds = isinstance(tail, f.Return) and tail.value is not received
        return adds and received.type == NAT and carries(site.block, site.start, received, self.liveness)

    @cached_property
    def accumulators(self) -> set[Parameter]:
        return accumulators(self.liveness)
