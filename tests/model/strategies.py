"""Random vectors, matrices and polynomials on small webs."""

from fractions import Fraction

from hypothesis import strategies as st

from pcoh.model import Bool, Flat, Kleisli, Morphism, One, Vector

Three = Flat([0, 1, 2])
spaces = st.sampled_from([Bool, Three, One, Bool & One, Bool.dual])
weights = st.sampled_from([0, 1, Fraction(1, 2), Fraction(1, 3), Fraction(2, 5), Fraction(1, 7)])


def vectors(space):
    return st.fixed_dictionaries(dict.fromkeys(space.web, weights)).map(lambda entries: Vector(space, entries))


def matrices(dom, cod):
    cells = dict.fromkeys(((a, b) for a in dom.web for b in cod.web), weights)
    return st.fixed_dictionaries(cells).map(lambda entries: Morphism(dom, cod, entries))


def polynomials(dom, cod, size=3, constant=True, terms=5):
    """Their multisets have repeats."""
    cells = [(m, b) for m in dom.bang.web.up_to(size) if m or constant for b in cod.web.up_to(2)]
    tables = st.dictionaries(st.sampled_from(cells), weights.filter(bool), min_size=1, max_size=terms)
    return tables.map(lambda entries: Kleisli.from_entries(dom, cod, entries))
