"""The check of adequacy can fail."""

import pytest
from flint import fmpq

import pcoh
from pcoh.algebra.chains import table
from pcoh.algebra.numbers import Bounds
from pcoh.proofs.adequacy import Comparison
from pcoh.semantics.compiler.lower import ByName
from tests.shell import command

BRANCHING = r"fix (\t. if flip(1/3) then () else (t; t))"


def test_a_compiler_that_takes_let_for_substitution_is_caught(monkeypatch):
    text = "let x = coin in x + x"
    assert pcoh.adequacy(text)
    monkeypatch.setattr(ByName, "is_named", lambda self, bound: True)
    assert not pcoh.adequacy(text)
    assert command("adequacy", "-e", text).status == 1


@pytest.fixture
def greatest_fixpoint(monkeypatch):
    """1 also solves x = 1/3 + 2/3·x²."""
    monkeypatch.setattr(table, "least_solution", lambda system, wanted, digits: [fmpq(1)] * len(wanted))


def test_a_solver_that_takes_a_greater_fixpoint_is_caught_although_both_sides_use_it(greatest_fixpoint):
    assert pcoh.denote(BRANCHING).mass == pcoh.prob(BRANCHING).mass == 1
    assert pcoh.adequacy(BRANCHING).verdict == "violated"


def test_bounds_that_overlap_prove_nothing():
    assert Comparison(0, fmpq(1, 3), Bounds(fmpq(0), fmpq(1, 2))).verdict == "consistent"
    assert Comparison(0, fmpq(2, 3), Bounds(fmpq(0), fmpq(1, 2))).verdict == "violated"
    with pytest.raises(pcoh.PcohError, match="neither proved nor refuted"):
        bool(pcoh.adequacy(r"fix (\g. ifz coin then 0 else succ g)", budget=5000))
