import pytest
from sympy import Rational

from pcoh.errors import PcohError
from pcoh.model import Arrow, Bool, Coalgebra, Morphism, Nat, One, Vector, dig, identity
from pcoh.proofs.laws import check_equation, check_laws, coalgebra_laws


def test_the_first_difference_is_reported_and_a_yes_says_that_it_is_bounded():
    almost = Morphism(Nat, Nat, lambda a, b: int(a == b and a not in (7, 9)))
    below = check_equation(almost, identity(Nat), 6)
    assert below and below.bounded and "bounded check" in str(below)
    found = check_equation(almost, identity(Nat), 10)
    assert (found.holds, found.witness, found.left, found.right) == (False, Arrow(7, 7), 0, 1)


def test_a_finite_web_is_checked_whole():
    assert not check_equation(identity(Bool), identity(Bool)).bounded


def test_an_entry_that_is_only_enclosed_is_not_called_equal():
    total = Morphism(Nat, One, lambda a, b: 1)(Vector(Nat, lambda n: Rational(1, 2) ** (n + 1)))
    with pytest.raises(PcohError, match="unknown"):
        bool(check_equation(total, Vector(One, [1])))
    assert not check_equation(total, Vector(One, ["1/2"]))


def test_a_false_law_is_named():
    assert check_laws(coalgebra_laws(Coalgebra(2 * dig(Bool)))).reason.startswith("counit: at [] -> []")


def test_too_large_a_size_is_unknown_and_different_spaces_are_refused():
    wide = identity(Nat @ Nat @ Nat @ Nat @ Nat)
    assert check_equation(wide, wide, 50).holds is None
    with pytest.raises(PcohError, match="cannot compare"):
        check_equation(identity(Bool), identity(Nat))
