"""The polynomial equations of a whole grammar.

A nonterminal has one unknown for each way of counting its parts: the sum, over what it generates, of the weight times z
to the power Σ kᵢ·partᵢ. With every kᵢ = 0 that is its mass.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import ONE
from pcoh.algebra.fixpoint.lumping import Row
from pcoh.algebra.rational import Weight
from pcoh.semantics.unbounded.counting import Counting, Product, assemble
from pcoh.semantics.unbounded.grammar import Factor, Node, Nonterminal, Path, Shape
from pcoh.semantics.unbounded.machine import variables
from pcoh.semantics.unbounded.symbolic import Draw, split

# A recursion that multiplies its result needs its generating function at z², z⁴, … for ever.
_LONGEST_FACTOR = 64


class Count(NamedTuple):
    node: Node
    shape: Shape
    factors: tuple[int, ...]


# A weight, a power of z, and the unknowns that they multiply.
type Rule = tuple[Weight, int, tuple[Hashable, ...]]


def mass(factor: Factor) -> Hashable:
    return Count(factor.node, factor.shape, (0,) * factor.shape.parts) if isinstance(factor, Nonterminal) else factor


def counted(values: Sequence[Any], factors: Sequence[int], draws: Iterable[Draw] = ()) -> Rule:
    """The rule for z to the power Σ factor·value, over the draws in the values and any other `draws`."""
    found = {
        draw: [0] * draw[0].shape.parts for draw in (*draws, *(x[:2] for x in variables(tuple(values)) if x.is_drawn))
    }
    power = 0
    for value, factor in zip(values, factors, strict=True):
        if factor.bit_length() > _LONGEST_FACTOR:
            raise Exhausted("a recursion multiplies its own result")
        if factor:
            constant, terms = split(value)
            power += factor * constant
            for variable, k in terms:
                found[variable[:2]][variable.part] += factor * k
    return ONE, power, tuple(Count(origin.node, origin.shape, tuple(ks)) for (origin, _), ks in found.items())


def equations(wanted: Sequence[Hashable], given: dict[Hashable, list[Rule]], limit: int) -> Counting:
    """The equations of the `wanted` unknowns, which come first. `given` has the rules of any extra ones."""
    numbers = {key: number for number, key in enumerate(wanted)}
    keys = list(wanted)
    # An unknown that is a multiple of another, or a constant, is written out where it is used.
    aliases: dict[Hashable, Rule] = {}
    rules: dict[Hashable, list[Rule]] = {}

    def rules_of(key: Hashable) -> list[Rule]:
        if key not in rules:
            if len(rules) > limit:
                raise Exhausted(f"its equations have more than {limit:,} unknowns")
            rules[key] = given[key] if key in given else _rules(key)
        return rules[key]

    def resolve(key: Hashable) -> Rule:
        chain = []
        while key not in aliases:
            own = rules_of(key)
            if key in numbers or len(own) != 1 or len(own[0][2]) > 1:
                numbers.setdefault(key, len(keys))
                if numbers[key] == len(keys):
                    keys.append(key)
                aliases[key] = (ONE, 0, (numbers[key],))
            elif not own[0][2]:
                aliases[key] = own[0]
            else:
                chain.append(key)
                key = own[0][2][0]
        weight, power, unknowns = aliases[key]
        for key in reversed(chain):
            weight, power = weight * rules[key][0][0], power + rules[key][0][1]
            aliases[key] = (weight, power, unknowns)
        return weight, power, unknowns

    rows: dict[int, Row] = {}
    products: dict[Product, int] = {}
    for key in keys:
        row = rows[len(rows)] = []
        for weight, power, factors in rules_of(key):
            unknowns: tuple[Any, ...] = ()
            for factor in factors:
                scale, shift, rest = aliases.get(factor) or resolve(factor)
                weight = weight if scale is ONE else weight * scale
                power, unknowns = power + shift, unknowns + rest
            row.append((weight, [products.setdefault((power, unknowns), len(products))]))
    return assemble(rows, list(products), range(len(wanted)))


def _rules(key: Any) -> list[Rule]:
    node: Node = key.node
    steps: list[tuple[Weight, tuple[Factor, ...], Hashable]]
    if isinstance(key, Path):
        if node is key.final:
            return [(ONE, 0, ())]
        steps = [(w, paid, Path(to, key.final)) for w, paid, to in node.edges if key.final in (to.finals or ())]
    elif node.shape:
        return [counted(node.parts, key.factors)]
    else:
        steps = [(w, paid, Count(to, key.shape, key.factors)) for w, paid, to in node.edges if key.shape in to.shapes]
    return [(weight, 0, (*map(mass, paid), rest)) for weight, paid, rest in steps]
