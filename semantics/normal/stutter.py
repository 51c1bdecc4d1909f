"""F = a·id + (1 − a)·G has the same fixpoints as G, when a < 1 and all weights are finite; so the same least one."""

from flint import fmpq

from pcoh.algebra.rational import Weight
from pcoh.semantics.normal.algebra import Algebra
from pcoh.semantics.normal.atoms import Kind


def without_stutter(algebra: Algebra, functional: Weight, identity: Weight) -> Weight:
    """G, given the forms of F and of the identity. Each clause has an a of its own."""
    clauses = []
    for own, idle in zip(algebra[functional].parts, algebra[identity].parts, strict=True):
        variables = list(algebra.fresh(algebra[own].bound).values())
        (*arguments, body), same = (algebra.opened(algebra[clause], variables) for clause in (own, idle))
        shares = {frozenset(factors.items()): c for c, factors in algebra.monomials(body, variables)}
        found = [shares.get(frozenset(factors.items())) for _, factors in algebra.monomials(same[-1], variables)]
        share = min((c if isinstance(c, fmpq) else fmpq() for c in found), default=fmpq())
        changed = 0 < share < 1
        clauses.append(
            algebra.clause(variables, arguments, (body - share * same[-1]) / (1 - share)) if changed else own
        )
    return algebra.atom(Kind.THUNK, algebra[functional].label, clauses)
