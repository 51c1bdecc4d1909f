"""A `sample` that is only ever compared with constants is a discrete draw: of the gap between them that it falls in.

A program with no other use of the reals then has all the methods for discrete programs, and may have parameters.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cmp_to_key
from itertools import pairwise
from typing import Any

from flint import fmpq

from pcoh.algebra.rational import Weight, sign
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.core import subterms
from pcoh.semantics.syntax.types import NAT
from pcoh.trampoline import Recursion, each, run

# Whether a comparison says that its first operand is the smaller. Equality has measure 0.
_BELOW = {"less": True, "at_most": True, "greater": False, "at_least": False}


def with_coins(program: c.Core) -> c.Core:
    definitions = {old: c.Definition(old.name, old.type, c.Omega()) for old in (*program.definitions, program.main)}
    nodes = [node for definition in definitions for node in subterms(definition.body)]
    uses, tests = Counter(node for node in nodes if isinstance(node, c.Variable)), defaultdict(list)
    for node in nodes:
        if isinstance(node, c.Operation) and node.name in _BELOW:
            for side in 0, 1:
                if isinstance(level := node.arguments[1 - side], c.Constant):
                    tests[node.arguments[side]].append((node, level.value, _BELOW[node.name] == (side == 0)))
    changes: dict[Any, Any] = dict(definitions)
    for node in nodes:
        match node:
            # The binder is one of the uses.
            case c.Bind(x, c.Effect("sample") as draw) if uses[x] == len(tests[x]) + 1:
                changes |= _discrete(x, draw, tests[x])
    if len(changes) == len(definitions):
        return program

    def copy(node: Any) -> Recursion[Any]:
        if isinstance(node, tuple):
            return (yield each(map(copy, node)))
        if not isinstance(node, c.Value | c.Computation | c.Branch | c.Definition):
            return node
        if node in changes or isinstance(node, c.Variable | c.Constant):
            return changes.get(node, node)
        return node.__class__(*(yield each(copy(getattr(node, name)) for name in node.__slots__)))  # type: ignore[union-attr]

    for old, new in definitions.items():
        new.body = run(copy(old.body))
    effects = tuple(node for new in definitions.values() for node in subterms(new.body) if isinstance(node, c.Effect))
    main = definitions.pop(program.main)
    return replace(program, definitions=tuple(definitions.values()), main=main, effects=effects)


def _compare(a: Weight, b: Weight) -> int:
    return sign(a - b) or 0


def _discrete(x: c.Variable, draw: c.Effect, tests: list[tuple[c.Operation, Weight, bool]]) -> dict[Any, Any]:
    """What replaces the variable, the draw and the tests; nothing, unless the order of the constants is proved."""
    levels = list(dict.fromkeys((fmpq(), fmpq(1), *(level for _, level, _ in tests))))
    levels.sort(key=cmp_to_key(_compare))
    if any(sign(b - a) != 1 for a, b in pairwise(levels)):
        return {}
    first, last = levels.index(fmpq()), levels.index(fmpq(1))
    gap, rank = c.Variable(x.name, NAT), {level: max(position - first, 0) for position, level in enumerate(levels)}
    weights = tuple(b - a for a, b in pairwise(levels[first : last + 1]))
    changes: dict[Any, Any] = {x: gap, draw: c.Effect("weigh", (c.Constant(weights),), draw.span)}
    for test, level, below in tests:
        changes[test] = c.Operation("less" if below else "at_least", (gap, c.Constant(rank[level])), NAT, test.span)
    return changes
