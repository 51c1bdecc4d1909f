"""The compiled machine on symbolic values. A step that has to know more about a variable raises `Need`."""

import math
from collections.abc import Callable
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.liveness import Liveness
from pcoh.semantics.compiler.machine import Cell, Machine
from pcoh.semantics.primitives import OPERATORS
from pcoh.semantics.syntax.types import NAT
from pcoh.semantics.unbounded.flow import Flow
from pcoh.semantics.unbounded.symbolic import (
    EXPECT,
    HERE,
    PART,
    PLUG,
    SYMBOLIC,
    TESTS,
    YIELD,
    Affine,
    Need,
    Open,
    Var,
    cancel,
    combination,
    number,
    operate,
    split,
)
from pcoh.trampoline import Recursion, run

# Symbolic values are walked by recursion, and one that keeps growing shows that the search will not close.
LARGEST_OPEN = 80
LARGE_CONSTANT = 4
_COMPARISONS = frozenset({*TESTS, "monus", "min", "max"})


class TooLarge(Exhausted):
    def __init__(self) -> None:
        super().__init__("its states keep growing in a way that is neither one counter nor one stack")


class Comparing(Machine):
    """Runs a program in which some comparisons are effects, so that they can take many steps."""

    def perform(self, effect: f.Effect, continuation: State, *values: Any) -> Moves:
        if effect.name in _COMPARISONS:
            return [((*continuation, OPERATORS[effect.name](*values)), ONE)]
        return super().perform(effect, continuation, *values)


class SymbolicMachine(Comparing):
    """`plain` is the fast machine for the same code and the same cells, for calls that have no variables."""

    concrete = False

    def __init__(self, program: c.Core) -> None:
        main = flatten(program)
        self.datatypes = program.datatypes
        self.flow = Flow(main, Liveness(main), program.datatypes)
        for procedure in f.procedures(main):
            run(self._mark_comparisons(procedure.body))
        super().__init__(main)
        self.plain = Comparing(main)
        self.plain.sites, self.plain._cells = self.sites, self._cells

    def _mark_comparisons(self, block: f.Block) -> Recursion[None]:
        for step in block.steps():
            for branch in f.blocks(step):
                yield self._mark_comparisons(branch)
        for statement in block.statements:
            match statement.step:
                case f.Operation(name, arguments, type, span) if name in _COMPARISONS and type == NAT:
                    slots = [self.flow.slots[a] for a in arguments if isinstance(a, c.Variable)]
                    small = any(isinstance(a, c.Constant) and a.value < LARGE_CONSTANT for a in arguments)
                    wide = not small and name in TESTS and any(s.unbounded and not s.growing for s in slots)
                    if wide or sum(slot.unbounded for slot in slots) == 2:
                        statement.step = f.Effect(name, arguments, span)
        block.__post_init__()

    def operate(self, operation: f.Operation, *values: Any) -> Any:
        if values[0].__class__ is Affine or values[-1].__class__ is Affine:
            return operate(operation.name, *values)
        return super().operate(operation, *values)

    def inspect(self, value: Cell | Var) -> tuple[Any, ...]:
        parts: tuple[Any, ...] = value.parts
        if parts[0] is PLUG:
            raise Need(parts[1])
        return parts

    def perform(self, effect: f.Effect, continuation: State, *values: Any) -> Moves:
        symbolic = [value for value in values if value.__class__ is Affine]
        if not symbolic:
            return super().perform(effect, continuation, *values)
        if effect.name not in _COMPARISONS:
            raise Need(symbolic[0], math.inf)
        if len(symbolic) == 1:
            try:
                return [((*continuation, operate(effect.name, *values)), ONE)]
            except Need as need:
                # A long comparison of draws that are needed for nothing else is better made on its own.
                shared = {x[:2] for x in variables(continuation)}
                alone = all(x.is_drawn and x[:2] not in shared for x, _ in need.terms)
                if not alone or need.deficit < LARGE_CONSTANT or effect.name not in TESTS:
                    raise
        if effect.name in ("min", "max"):
            test = "less" if effect.name == "min" else "greater"
            return [((CALL, (compare, test, *values), (select, continuation, *values)), ONE)]
        return [(call((compare, effect.name, *values), continuation), ONE)]

    def build(self, parts: tuple[Any, ...]) -> Cell:
        sizes = [part.size if part.__class__ is Open else 0 for part in parts if part.__class__ in SYMBOLIC]
        if not sizes:
            return super().build(parts)
        if sum(sizes) >= LARGEST_OPEN:
            raise TooLarge
        key = (*parts, *map(type, parts))
        if key not in self._cells:
            cell = self._cells[key] = Open(parts)
            cell.size = 1 + sum(sizes)
        return self._cells[key]

    def delay(self, state: State) -> Cell:
        return self.build(state) if any(part.__class__ in SYMBOLIC for part in state) else super().delay(state)

    def substitute(self, term: Any, image: Callable[[Var], Any]) -> Any:
        """A state or a value, with each variable replaced by its image unless that is None."""
        kind = term.__class__
        if kind is tuple:
            return tuple([self.substitute(x, image) if x.__class__ in _COMPOUND else x for x in term])
        if kind is Affine:
            terms = [(number(x) if (new := image(x)) is None else new, k) for x, k in term.terms]
            return combination(term.constant, ((number(n) if n.__class__ is Var else n, k) for n, k in terms))
        if kind is Var:
            return term if (new := image(term)) is None else new
        if kind is not Open:
            return term
        parts = self.substitute(term.parts, image)
        if parts[0] is PLUG and (parts[1].__class__ is not Var or parts[1] == HERE):
            return self.substitute(parts[1], {HERE: parts[2]}.get)
        return self.build(parts)


_COMPOUND = frozenset({tuple, *SYMBOLIC})


def variables(term: Any, found: list[Var] | None = None) -> list[Var]:
    """Each occurrence of a variable in a state or a value, from left to right."""
    found = [] if found is None else found
    kind = term.__class__
    if kind is Var:
        found.append(term)
    elif kind is Affine:
        found += [variable for variable, _ in term.terms]
    elif kind is tuple or kind is Open:
        for part in term if kind is tuple else term.parts:
            if part.__class__ in _COMPOUND:
                variables(part, found)
    return found


def call(callee: State, frame: State) -> State:
    """The state that runs `callee`, and then `frame` on its result."""
    if callee[0] is RETURN or callee[0] is YIELD:
        return (*frame, callee[1])
    if frame[0] is RETURN:
        return callee
    if callee[0] is CALL and callee[2][0] is never:
        return callee
    if callee[0] is CALL and callee[2][0] is EXPECT:
        _, pattern, body = callee[2]
        return (CALL, callee[1], (EXPECT, pattern, call(body, frame)))
    return (CALL, callee, frame)


def compare(state: State) -> Moves:
    """A comparison or a difference of two naturals, by taking units from both."""
    _, name, a, b = state
    if (cancelled := cancel(a, b)) != (a, b):
        return [((compare, name, *cancelled), ONE)]
    if a == 0 or b == 0:
        return [((RETURN, operate(name, a, b)), ONE)]
    raise Need(a if split(a)[0] == 0 else b)


def select(state: State) -> Moves:
    _, continuation, a, b, first = state
    return [((*continuation, a if first else b), ONE)]


def never(state: State) -> Moves:
    """The frame that takes no result."""
    return []


def residue(state: State) -> Moves:
    """`(residue, modulus, part, *values)` gives the residue of one value, and all of them with its quotient there."""
    _, modulus, part, *values = state
    remainder = operate("remainder", values[part], modulus)
    values[part] = operate("quotient", values[part], modulus)
    return [((PART, remainder, *values), ONE)]
