"""Equations between morphisms, checked at every entry up to a size of web point. A "yes" says that it is bounded.

>>> from pcoh.model import Bool, bang, der, dig, identity
>>> check_equation(dig(Bool) >> bang(der(Bool)), identity(Bool.bang), size=3)
yes: a bounded check: the 100 entries at points up to size 3 are equal
>>> check_equation(dig(Bool) >> der(Bool.bang), 2 * identity(Bool.bang), size=3)
no: at [] -> [] the left side is 1 and the right side is 2
"""

from collections.abc import Mapping
from dataclasses import replace

from pcoh.errors import PcohError
from pcoh.model.coalgebras import Coalgebra, Comonoid
from pcoh.model.equations import Comparison, compare_up_to
from pcoh.model.exponential import bang, contraction, der, dig, seely, seely_unit, weakening
from pcoh.model.kleisli import Kleisli
from pcoh.model.matrices import Morphism, Vector
from pcoh.model.monoidal import associator, identity, inverse, left_unitor, pair, projection, symmetry
from pcoh.model.spaces import Space, Top

Side = Morphism | Kleisli | Vector
type Laws = dict[str, tuple[Morphism, Morphism]]


def check_equation(left: Side, right: Side, size: int = 4) -> Comparison:
    """The first entry at which the sides differ, among those whose row and column each have at most that size."""
    return compare_up_to(_matrix(left), _matrix(right), size)


def _matrix(side: Side) -> Morphism:
    if not isinstance(side, Side):
        raise PcohError(f"the side of an equation is a morphism or a vector, and not {side!r}")
    return side.matrix if isinstance(side, Kleisli) else side.morphism if isinstance(side, Vector) else side


def check_laws(laws: Mapping[str, tuple[Side, Side]], size: int = 4) -> Comparison:
    """The first of some named equations that fails, or else the first that is undecided."""
    found = {name: check_equation(*sides, size) for name, sides in laws.items()}
    for outcome in False, None:
        for name, comparison in found.items():
            if comparison.holds is outcome:
                return replace(comparison, reason=f"{name}: {comparison.reason}")
    bounded = any(comparison.bounded for comparison in found.values())
    extent = f"a bounded check: up to size {size}" if bounded else "at every entry"
    return Comparison(True, f"{extent}, these hold: {', '.join(laws)}", bounded=bounded)


def coalgebra_laws(coalgebra: Coalgebra) -> Laws:
    p, h = coalgebra.space, coalgebra.structure
    return {"counit": (h >> der(p), identity(p)), "coassociativity": (h >> dig(p), h >> bang(h))}


def comonad_laws(x: Space) -> Laws:
    """Those of dig as a coalgebra, and the other counit."""
    return coalgebra_laws(Coalgebra(dig(x))) | {"inner counit": (dig(x) >> bang(der(x)), identity(x.bang))}


def comonoid_laws(comonoid: Comonoid) -> Laws:
    c, copy = comonoid.space, comonoid.copy
    return {
        "counit": (copy >> comonoid.discard @ identity(c) >> left_unitor(c), identity(c)),
        "commutativity": (copy >> symmetry(c, c), copy),
        "coassociativity": (copy >> copy @ identity(c) >> associator(c, c, c), copy >> identity(c) @ copy),
    }


def comonoid_morphism_laws(f: Morphism, dom: Comonoid, cod: Comonoid) -> Laws:
    return {"copy": (f >> cod.copy, dom.copy >> f @ f), "discard": (f >> cod.discard, dom.discard)}


def seely_laws(x: Space, y: Space) -> Laws:
    m = seely(x, y)
    left, right = (bang(projection(x, y, side)) for side in (0, 1))
    diagonal, terminal = pair(identity(x), identity(x)), Morphism(x, Top, {})
    return {
        "inverse": (m >> inverse(m), identity(m.dom)),
        "projections": (inverse(m), contraction(x & y) >> left @ right),
        "contraction": (bang(diagonal) >> inverse(seely(x, x)), contraction(x)),
        "weakening": (bang(terminal) >> inverse(seely_unit()), weakening(x)),
        "dig": (m >> dig(x & y) >> bang(pair(left, right)), dig(x) @ dig(y) >> seely(x.bang, y.bang)),
    }
