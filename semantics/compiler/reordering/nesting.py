"""From a sequence to a tree of clusters, and from that tree to code.

A cluster is written in place as long as few other values are live around it. Otherwise it becomes a procedure, which
the table runs once for each value of its inputs, whatever those other values are.
"""

from collections import Counter
from collections.abc import Iterable

from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import PAIR, Constant, Variable
from pcoh.semantics.compiler.liveness import Liveness
from pcoh.semantics.compiler.reordering.clusters import Cluster, Links, eliminate, variables
from pcoh.semantics.compiler.reordering.hazards import Hazard, Hazards
from pcoh.semantics.compiler.reordering.opening import field
from pcoh.semantics.compiler.reordering.orders import LARGEST_BAG, Order
from pcoh.semantics.compiler.width import Width
from pcoh.semantics.syntax.types import UNIT, Product
from pcoh.trampoline import Recursion, each

# So many states at each point cost less than a procedure does.
FREE_BITS = 5.0
_FEWEST_CHOICES = 3


class Nesting:
    def __init__(self, liveness: Liveness, hazards: Hazards, width: Width, order: Order) -> None:
        self.liveness, self.hazards, self.width, self.order = liveness, hazards, width, order

    def block(self, block: f.Block) -> Recursion[f.Block]:
        if block.total:
            return block
        live = [statement for statement in block.statements if statement not in self.liveness.dead]
        out: list[f.Statement] = []
        if sum(not f.is_total(statement.step) for statement in live) < _FEWEST_CHOICES:
            out += yield each(map(self._statement, live))
        else:
            leaves = self._leaves(live, out)
            made = {link for leaf in leaves for link in leaf.outputs}
            kept = [x for x in self._reads(block.tail) if x in made]
            yield self._write(eliminate(leaves, kept, self.order), frozenset(), out)
        return f.Block(out, (yield self._step(block.tail)))

    def _statement(self, statement: f.Statement) -> Recursion[f.Statement]:
        return f.Statement(statement.variable, (yield self._step(statement.step)))

    def _step(self, step: f.Step) -> Recursion[f.Step]:
        return f.with_blocks(step, (yield each(map(self.block, f.blocks(step)))))

    def _reads(self, step: f.Step) -> list[Variable]:
        return self.liveness.ordered(self.liveness.reads(step))

    def _leaves(self, statements: list[f.Statement], out: list[f.Statement]) -> list[Cluster]:
        """A cluster for each statement, but for those that follow from the block's inputs, which go to `out`.

        Guards, and the steps that they may be there to guard, come in turns. Each turn is linked to the next, so a
        step that can fail meets exactly the runs that it met before.
        """
        leaves: list[Cluster] = []
        made: set[Variable] = set()
        turn, last, guarded = 0, (False, False), False
        for statement in statements:
            hazard, is_total = self.hazards.of(statement.step), f.is_total(statement.step)
            inputs: Links = {x: None for x in self._reads(statement.step) if x in made}
            if is_total and not hazard and not inputs:
                out.append(statement)
                continue
            outputs: Links = {statement.variable: None}
            endless = Hazard.ENDLESS in hazard
            guards = Hazard.LOSES in hazard or (endless and self.hazards.fallible)
            role = guards, Hazard.FAILS in hazard or (endless and guarded)
            if any(role):
                turn += role != last or all(role)
                last, guarded = role, guarded or Hazard.LOSES in hazard
                inputs |= {turn - 1: None} if turn > 1 else {}
                outputs[turn] = None
            made.add(statement.variable)
            leaves.append(Cluster(inputs, outputs, len(leaves), statement, choices=int(not is_total)))
        return leaves

    def _bits(self, values: Iterable[Variable]) -> float:
        return sum(map(self.width.bits, values))

    def _write(self, cluster: Cluster, held: frozenset[Variable], out: list[f.Statement]) -> Recursion[None]:
        """Adds the code of a cluster to `out`, at a place where the variables `held` are live throughout."""
        if cluster.statement:
            out.append((yield self._statement(cluster.statement)))
            return
        uses = Counter(x for member in cluster.members for x in variables(member.inputs))
        uses.update(variables(cluster.outputs))
        live = set(variables(cluster.inputs))
        for member in cluster.members:
            uses.subtract(variables(member.inputs))
            live.difference_update(x for x in variables(member.inputs) if not uses[x])
            around = held.union(live) if len(live) <= LARGEST_BAG else held
            fits = self._bits(around | member.bag) <= max(self._bits(member.bag), FREE_BITS) + 1e-9
            # The cells that the compiler names have no proper type to give to a result.
            if fits or member.choices < 2 or any(x.type == UNIT for x in variables(member.outputs)):
                yield self._write(member, around, out)
            else:
                yield self._call(member, out)
            live.update(variables(member.outputs))

    def _call(self, cluster: Cluster, out: list[f.Statement]) -> Recursion[None]:
        """The procedure captures its inputs, and returns its outputs as nested pairs."""
        body: list[f.Statement] = []
        yield self._write(cluster, frozenset(variables(cluster.inputs)), body)
        outputs = variables(cluster.outputs)
        result = outputs.pop() if outputs else None
        fields: list[f.Statement] = []
        for output in reversed(outputs):
            assert result
            pair = Variable("v", Product(output.type, result.type))
            body.append(f.Statement(pair, f.Build(PAIR, (output, result))))
            fields += (field(pair, PAIR, (output, result), index) for index in (1, 0))
            result = pair
        variable = result or Variable("_", UNIT)
        procedure = f.Procedure(None, (), variable.type, f.Block(body, f.Return(result or Constant(()))))
        out += f.Statement(variable, f.Jump(procedure, ())), *reversed(fields)
