"""Guessing the result of a call that waits for a hole, so that the frames above it need not pile up.

The model is commutative, so a frame may run on a guess before the call does, if the call is later made to return just
that. A guess starts as general as its type allows, and is narrowed into disjoint cases when the frame looks at it.
"""

from collections.abc import Iterator
from itertools import count, product
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import ONE, Moves, State
from pcoh.semantics.compiler.core import PAIR
from pcoh.semantics.compiler.machine import Cell
from pcoh.semantics.syntax import types as t
from pcoh.semantics.unbounded.machine import SymbolicMachine
from pcoh.semantics.unbounded.symbolic import EXPECT, GUESS, Affine, Var, number, operate


def guesses(type: t.Type, serials: Iterator[int]) -> list[Any]:
    """Disjoint patterns that cover a type."""
    if type == t.REAL:
        raise Exhausted("a real number is computed from the result of a walk")
    if type in (t.BOOL, t.UNIT):
        return [True, False] if type == t.BOOL else [()]
    variable = Var(GUESS, next(serials), type)
    return [number(variable) if type == t.NAT else variable]


def narrowed(machine: SymbolicMachine, variable: Var, modulus: int) -> list[Any]:
    """Disjoint patterns that cover a guess, each of which shows more."""
    type = t.unfold(variable.part)
    if type == t.NAT:
        return [number(variable, modulus, r) for r in range(modulus)] if modulus > 1 else [0, number(variable, 1, 1)]
    cases = {PAIR: t.parts(type)} if isinstance(type, t.Product) else t.constructors(type, machine.datatypes)
    if not cases:
        raise Exhausted("a function is computed by a walk")
    serials = count(-1, -1)
    return [
        machine.build((tag, *patterns))
        for tag, fields in cases.items()
        for patterns in product(*[guesses(field, serials) for field in fields])
    ]


def expect(machine: SymbolicMachine, state: State) -> Moves:
    """The step of `(EXPECT, pattern, body, result)`."""
    _, pattern, body, result = state
    if isinstance(pattern, Cell):
        tag, *fields = machine.inspect(result)
        if tag != pattern.parts[0]:
            return []
        for part, field in reversed(list(zip(pattern.parts[1:], fields, strict=True))):
            body = (EXPECT, part, body, field)
        return [(body, ONE)]
    if isinstance(pattern, Affine):
        least, ((pattern, factor),) = pattern
        if operate("less", result, least) or operate("remainder", rest := operate("monus", result, least), factor):
            return []
        result = operate("quotient", rest, factor)
    if isinstance(pattern, Var):
        return [(machine.substitute(body, {pattern: result}.get), ONE)]
    return [(body, ONE)] if operate("equal", result, pattern) else []
