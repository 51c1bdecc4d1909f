"""Canonical names for the variables of a sum.

Variables are ordered by how the factors use them. Where that leaves a tie, each choice is tried and the least result is
kept, in an order on forms that is arbitrary but fixed.
"""

from math import prod

from flint import fmpq

from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import Symbol, Weight
from pcoh.semantics.normal.atoms import Kind, as_forms, content
lazy from pcoh.semantics.normal.algebra import Algebra

_CHOSEN, _OTHER = -1, -2


def labelled(algebra: Algebra, variables: list[Symbol], factors: dict[Weight, int]) -> Weight:
    """The sum of a product over the variables."""
    height = 1 + algebra.height(*factors)
    product = prod((factor**power for factor, power in factors.items()), start=ONE)
    uses = {variable: [f for f in factors if variable in algebra.free(f)] for variable in variables}

    def name(variable: Symbol, index: int) -> Symbol:
        return algebra.variable(algebra.type(variable), (height, index))

    def rank(form: Weight) -> int:
        # Up to a factor, since renaming can negate a sign.
        return algebra[algebra.atom(Kind.ALIAS, None, [form and form / content(form)])].serial

    def signature(variable: Symbol, order: list[Symbol]) -> list[tuple[int, int]]:
        indices = {x: i for i, x in enumerate(order)} | {variable: _CHOSEN}
        near = algebra.free(*uses[variable]).intersection(variables)
        marks = as_forms({x: name(x, indices.get(x, _OTHER)) for x in near})
        return sorted((rank(algebra.substitute(factor, marks)), factors[factor]) for factor in uses[variable])

    def are_twins(a: Symbol, b: Symbol) -> bool:
        return bool(algebra.substitute(product, as_forms({a: b, b: a})) == product)

    results: dict[int, set[Weight]] = {}
    pending: list[list[Symbol]] = [[]]
    while pending:
        order = pending.pop()
        rest = [variable for variable in variables if variable not in order]
        if len(rest) > 1:
            signatures = {variable: signature(variable, order) for variable in rest}
            rest.sort(key=signatures.__getitem__)
            if len({tuple(found) for found in signatures.values()}) < len(rest):
                tied: list[Symbol] = []
                for variable in rest:
                    if signatures[variable] == signatures[rest[0]] and not any(are_twins(variable, x) for x in tied):
                        tied.append(variable)
                pending += ([*order, variable] for variable in tied)
                continue
        names = {variable: name(variable, index) for index, variable in enumerate(order + rest)}
        body = algebra.substitute(product, as_forms({old: new for old, new in names.items() if old != new}))
        scale = content(body)
        result = algebra.atom(Kind.SUM, None, [body / scale], list(names.values()))
        results.setdefault(algebra[result].serial, set()).add(scale * result)
    least = results[min(results)]
    # A sum that renaming negates is 0.
    return least.pop() if len(least) == 1 else fmpq()
