from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcoh.errors import PcohError
from pcoh.model import (
    Bool,
    Coalgebra,
    Comonoid,
    Morphism,
    Nat,
    One,
    Vector,
    bang,
    contraction,
    der,
    dig,
    identity,
    injection,
    is_coalgebra_morphism,
    lax_monoidal,
    pair,
    projection,
    promote,
    seely,
    weakening,
)
from pcoh.proofs.laws import (
    check_equation,
    check_laws,
    coalgebra_laws,
    comonad_laws,
    comonoid_laws,
    comonoid_morphism_laws,
    seely_laws,
)
from tests.model.strategies import Three, matrices, spaces, vectors
from tests.model.test_webs import LISTS, STREAMS, TREES

few = settings(max_examples=6)
VALUES = [Bool, Nat, Bool.bang, Nat @ One.bang + One, LISTS, STREAMS, TREES]


@few
@given(st.data(), spaces, spaces)
def test_each_map_acts_on_promotions_as_it_should(data, x, y):
    f, u, v = data.draw(matrices(x, y)), data.draw(vectors(x)), data.draw(vectors(y))
    both = Vector(x & y, pair(u.morphism, v.morphism).cells)
    assert check_equation(bang(f)(promote(u)), promote(f(u)))
    assert check_equation(der(x)(promote(u)), u)
    assert check_equation(dig(x)(promote(u)), promote(promote(u)))
    assert check_equation(contraction(x)(promote(u)), promote(u) @ promote(u), 3)
    assert check_equation(seely(x, y)(promote(u) @ promote(v)), promote(both))
    assert check_equation(lax_monoidal(x, y)(promote(u) @ promote(v)), promote(u @ v), 3)
    assert weakening(x)(promote(u)) == {(): 1}


@few
@given(st.data(), spaces, spaces)
def test_the_exponential_is_a_functor_and_its_maps_are_natural(data, x, y):
    f, g = data.draw(matrices(x, y)), data.draw(matrices(y, Bool))
    laws = {
        "functor": (bang(f >> g), bang(f) >> bang(g)),
        "der": (bang(f) >> der(y), der(x) >> f),
        "dig": (bang(f) >> dig(y), dig(x) >> bang(bang(f))),
        "seely": (bang(f) @ bang(g) >> seely(y, Bool), seely(x, y) >> bang(_product(f, g))),
    }
    assert check_laws(laws | comonoid_morphism_laws(bang(f), Comonoid.free(x), Comonoid.free(y)), 3)


def _product(f, g):
    return pair(projection(f.dom, g.dom, 0) >> f, projection(f.dom, g.dom, 1) >> g)


@few
@given(matrices(Three, Bool))
def test_the_rows_columns_and_entries_of_bang_agree(f):
    cells = bang(f).cells
    for m in Three.bang.web.up_to(5):
        for p in Bool.bang.web.up_to(3):
            assert cells.entry(m, p) == cells.row(m).get(p, 0) == cells.column(p).get(m, 0)


def test_dropping_a_multinomial_factor_fails():
    f, x = Morphism(Bool, One, [["1/2"], ["1/3"]]), Vector(Bool, ["1/2", "1/2"])

    def unordered(p):
        return {m: prod(f[a, ()] for a in m) for m in Bool.bang.web.of_size(len(p))}

    wrong = Morphism(Bool.bang, One.bang, lambda m, p: unordered(p).get(m, 0), column=unordered)
    found = check_equation(wrong(promote(x)), promote(f(x)))
    assert not found and str(found.witness) == "() -> [(), ()]"
    assert check_equation(wrong(promote(x)), promote(f(x)), size=1)


@pytest.mark.parametrize("space", [Bool, Nat, Bool >> One], ids=str)
def test_the_comonad_comonoid_and_seely_laws(space):
    assert check_laws(comonad_laws(space))
    assert check_laws(comonoid_laws(Comonoid.free(space)), 3)
    assert check_laws(seely_laws(space, Bool))


@pytest.mark.parametrize("space", VALUES, ids=str)
def test_the_types_of_values_are_coalgebras_and_comonoids(space):
    coalgebra = Coalgebra.of(space)
    assert check_laws(coalgebra_laws(coalgebra), 5 if space in (LISTS, TREES, Nat) else 3)
    assert check_laws(comonoid_laws(coalgebra.comonoid), {LISTS: 4, STREAMS: 2}.get(space, 3))
    assert check_equation(coalgebra.comonoid.lift(identity(space)), coalgebra.structure, 3)


def test_a_stream_shares_the_uses_of_its_tail():
    copy = Coalgebra.of(STREAMS).comonoid.copy
    assert len(copy({"(true, [(true, []), (false, [])])": 1}).entries) == 4


@pytest.mark.parametrize(("p", "q"), [(Bool, Bool.bang), (One.bang, Three)], ids=str)
def test_tensor_and_sum_by_their_formulas_are_the_coalgebras_of_the_spaces(p, q):
    left, right = (Coalgebra(1 * Coalgebra.of(space).structure) for space in (p, q))
    assert check_equation((left @ right).structure, Coalgebra.of(p @ q).structure)
    assert check_equation((left + right).structure, Coalgebra.of(p + q).structure, 5)


@few
@given(st.data(), st.sampled_from([Bool, Three]))
def test_a_map_out_of_a_comonoid_lifts(data, c):
    f, comonoid = data.draw(matrices(c, Bool)), Coalgebra.of(c).comonoid
    lifted = comonoid.lift(f)
    laws = comonoid_morphism_laws(lifted, comonoid, Comonoid.free(Bool))
    assert check_laws(laws | {"der": (lifted >> der(Bool), f)})
    assert check_equation(Comonoid.free(c).lift(der(c) >> f), bang(f))


def test_let_copies_a_result_where_contraction_runs_again():
    coin = Vector(Nat, {0: "1/2", 1: "1/2"})
    assert Coalgebra.of(Nat).comonoid.copy(coin) == {(0, 0): "1/2", (1, 1): "1/2"}
    assert (contraction(Nat) >> der(Nat) @ der(Nat))(promote(coin))[0, 1] * 4 == 1


def test_coalgebra_morphisms():
    assert is_coalgebra_morphism(injection(One, Bool @ LISTS, 1), cod=Coalgebra.of(LISTS))
    assert is_coalgebra_morphism(promote(Vector(Bool, ["1/2", "1/2"])).morphism)
    assert is_coalgebra_morphism(bang(Morphism(Bool, Bool, [["1/2", "1/3"], [0, 1]])))
    assert not is_coalgebra_morphism(der(Bool))
    assert not is_coalgebra_morphism(Vector(Nat, {0: "1/2", 1: "1/2"}).morphism)
    assert not is_coalgebra_morphism(Vector(Nat).morphism)
    with pytest.raises(PcohError, match="not a type of values"):
        Coalgebra.of(One + (Bool >> Bool))
