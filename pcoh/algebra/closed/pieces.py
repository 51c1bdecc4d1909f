"""One SymPy formula for the branches of all the cells. On a wall, the value is the limit from any finite side."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations, permutations
from typing import Any, NamedTuple

import sympy
from flint import fmpq

from pcoh.algebra.algebraic import Real
from pcoh.algebra.bounds import Infinity
from pcoh.algebra.closed.branches import Site
from pcoh.algebra.closed.cells import crossings, factors
from pcoh.algebra.closed.form import NoClosedForm
from pcoh.algebra.closed.germs import Germ, value_at
from pcoh.algebra.expressions import expression
from pcoh.algebra.radicals import Radicals
from pcoh.algebra.rational import RationalFunction, Symbol, quotient, sign, symbols_of


class Piece(NamedTuple):
    site: Site
    germ: Germ | Infinity
    formula: Any

    def poles(self) -> set[RationalFunction]:
        """The polynomials on whose zeros the formula divides by 0."""
        minimal = self.germ.minimal if isinstance(self.germ, Germ) else ()
        functions = [c for c in minimal if isinstance(c, RationalFunction)]
        return {f for c in functions for f in factors(quotient(c.symbols, c.denominator, c.denominator**0))}


def formula(germ: Germ | Infinity, site: Site) -> Any:
    if isinstance(germ, Infinity):
        return expression(germ)
    if not symbols_of(germ.minimal):
        return expression(germ.value)
    radicals = Radicals(site.point)
    found = radicals.root(germ.minimal, germ.value)
    # Past square roots, the steps that led to a function are a shorter formula than its polynomial gives.
    if germ.recipe:
        function, *operands = germ.recipe
        with suppress(NoClosedForm):
            return function(*(formula(operand, site) for operand in operands))
    if found is None:
        raise NoClosedForm(f"it is an algebraic function of degree {len(germ.minimal) - 1} with no short radicals")
    site.avoid(radicals.guards)
    return found


def assemble(pieces: Sequence[Piece], walls: set[RationalFunction], exactly: Callable[[Symbol, Real], Any]) -> Any:
    """`exactly` solves for one value of a parameter."""
    if not walls:
        return pieces[0].formula
    parameters = symbols_of(walls)
    least = _minimum(pieces, walls)
    if least is not None:
        return least
    if len(parameters) == 1:
        return _on_a_line(pieces, walls, parameters[0], exactly)
    return _by_signs(pieces, sorted(walls, key=lambda wall: (len(wall.numerator), str(wall))))


def _minimum(pieces: Sequence[Piece], walls: set[RationalFunction]) -> Any:
    """Min(a, b), if there are two rational branches without poles and each is taken where it is the smaller."""
    branches = [piece.germ.rational if isinstance(piece.germ, Germ) else None for piece in pieces]
    distinct = [branch for branch in dict.fromkeys(branches) if branch is not None]
    if None in branches or len(distinct) != 2 or any(sign(f) is None for piece in pieces for f in piece.poles()):
        return None
    a, b = distinct
    if any(sign(factor) is None and factor not in walls for factor in factors(a - b)):
        return None
    if any((value_at(a - b, p.site.point) < 0) != (branch == a) for p, branch in zip(pieces, branches, strict=True)):
        return None
    small = any(symbol.kind == "indeterminate" for symbol in symbols_of(distinct))
    return None if small else sympy.Min(expression(a), expression(b))


def _on_a_line(
    pieces: Sequence[Piece], walls: set[RationalFunction], parameter: Symbol, exactly: Callable[[Symbol, Real], Any]
) -> Any:
    p, arms = sympy.Symbol(parameter.name), []
    for left, right, point in zip(pieces, pieces[1:], crossings(walls), strict=False):
        sides = [side for side in (left, right) if isinstance(side.germ, Germ) and point not in _poles(side, parameter)]
        value = sides[0].formula if sides else left.formula
        if not sides:
            # A quotient may have no value at the point.
            with suppress(ArithmeticError):
                value = expression(exactly(parameter, point))
        arms += [(left.formula, p < expression(point)), (value, p <= expression(point))]
    arms.append((pieces[-1].formula, sympy.true))
    kept = [arm for arm, following in zip(arms, [*arms[1:], (None,)], strict=True) if arm[0] != following[0]]
    for k, (value, condition) in enumerate(kept[1:-1], 1):
        if condition.rhs == kept[k - 1][1].rhs:
            kept[k] = value, sympy.Eq(p, condition.rhs)
    return sympy.Piecewise(*kept)


def _poles(piece: Piece, parameter: Symbol) -> list[Real]:
    return crossings(pole for pole in piece.poles() if pole.symbols == (parameter,))


def _by_signs(pieces: Sequence[Piece], walls: list[RationalFunction]) -> Any:
    if any(piece.site.escapes for piece in pieces) and not all(_transversal([wall]) for wall in walls):
        raise NoClosedForm("the parameters for which the value is finite could not be described")
    for size in range(min(len(walls), 4) + 1):
        for chosen in combinations(walls[:16], size):
            regions: dict[tuple[bool, ...], Piece] = {}
            signs = [tuple(value_at(wall, piece.site.point) > 0 for wall in chosen) for piece in pieces]
            if all(regions.setdefault(s, p).formula == p.formula for s, p in zip(signs, pieces, strict=True)) and any(
                map(_transversal, permutations(chosen))
            ):
                return _piecewise(chosen, regions)
    raise NoClosedForm("the regions of its branches have no short description")


def _transversal(walls: Sequence[RationalFunction]) -> bool:
    """Each is monotone in a parameter that the earlier ones lack, so every region reaches all points of its walls."""
    return all(
        any(sign(wall.derivative(s)) for s in wall.symbols if s not in symbols_of(walls[:k]))
        for k, wall in enumerate(walls)
    )


def _piecewise(walls: Sequence[RationalFunction], regions: dict[tuple[bool, ...], Piece]) -> Any:
    arms, open_ended = [], False
    infinite = [piece.formula for piece in regions.values() if isinstance(piece.germ, Infinity)]
    positive = [sympy.Symbol(f"w{k}") for k in range(len(walls))]
    for value, piece in {piece.formula: piece for piece in regions.values()}.items():
        if isinstance(piece.germ, Germ):
            poles = piece.poles()
            relations: dict[Any, Any] = {}
            for wall, atom in zip(walls, positive, strict=True):
                constant = wall.substitute(dict.fromkeys(wall.symbols, fmpq()))
                sides = sympy.expand(expression(wall - constant)), expression(-constant)
                closed = "=" * (wall not in poles)
                relations |= {atom: sympy.Rel(*sides, ">" + closed), ~atom: sympy.Rel(*sides, "<" + closed)}
                if wall in poles and piece.germ.rational is not None:
                    infinite.append(sympy.oo if piece.germ.value > 0 else -sympy.oo)
                open_ended |= wall in poles
            signs = [list(map(int, signs)) for signs, other in regions.items() if other.formula == value]
            arms.append((value, sympy.SOPform(positive, signs).xreplace(relations)))
    if infinite:
        arms.append((infinite[0], sympy.true))
    elif not open_ended:
        arms[-1] = arms[-1][0], sympy.true
    return sympy.Piecewise(*arms)
