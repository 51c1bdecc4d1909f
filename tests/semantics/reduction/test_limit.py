import tomllib
from pathlib import Path

import pytest
import sympy
from flint import fmpq

from pcoh.algebra.bounds import INFINITY, Bounds
from pcoh.algebra.budget import Budget
from pcoh.algebra.numbers import equal
from pcoh.errors import PcohError
from pcoh.model.points import parse_point
from pcoh.semantics.reduction.limit import prob
from tests.semantics.reduction.programs import GEOMETRIC, lets, typed

HALF = fmpq(1, 2)
SMALL = Budget(states=60_000)
CASES = {
    name: case
    for path in sorted((Path(__file__).parents[2] / "cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
    if case.get("adequacy") == "equal"
}
G = "def g = ifz coin then 0 else succ g\n"


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_cases_are_exact(case):
    found = prob(typed(case["program"], case.get("language", "ppcf")))
    assert found.complete and len(found.outcomes) == len(case.get("outcomes", found.outcomes))
    for point, value in case.get("outcomes", case.get("at")).items():
        assert equal(found[parse_point(point)], sympy.sympify(value))


@pytest.mark.parametrize(
    ("language", "text", "outcomes"),
    [
        (
            "ppcf",
            "def next n = (n + 1) % 3\ndef f n = if flip then n else f (next n)\ndef main = f 0 = 0",
            {True: "4/7", False: "3/7"},
        ),
        ("ppcf", "def f b = if flip then b else f (not b && true)\ndef main = f true", {True: "2/3", False: "1/3"}),
        ("ppcf", r"(\x y. 7) (1 // 0) flip(3/2)", {7: "1"}),
        ("ppcf", r"(\x. x ⊕ 7) (1 // 0)", {7: "1/2"}),
        ("ppcf", "def f = succ f\ndef main = f ⊕ 1", {1: "1/2"}),
        ("ppcf", "rand 1000 < 300", {True: "3/10", False: "7/10"}),
        ("ppcf", G + "def main = pred (pred g) = 0", {True: "7/8", False: "1/8"}),
        ("ppcf", G + "def main = 30 <= g", {True: f"1/{2**30}", False: f"{2**30 - 1}/{2**30}"}),
        ("cbv", "def t u = if flip(1/3) then () else t (t u)\ndef main = t ()", {(): "1/2"}),
        ("cbpv", r"(\x: nat. return 7) (1 // 0)", {}),
    ],
)
def test_chains_that_close(language, text, outcomes):
    found = prob(typed(text, language))
    assert found.complete and {point: str(weight) for point, weight in found.outcomes.items()} == outcomes


def test_contexts_do_not_multiply():
    assert prob(typed("coin + (" * 40 + "0" + ")" * 40))[40] == HALF**40


def test_deep_terms_and_deep_recursion():
    assert prob(lets(1500)).outcomes == {1500: HALF, 1501: HALF}
    assert prob(typed("def f n = ifz n then 0 else n + f (n - 1)\ndef main = f 3000")).outcomes == {4501500: 1}


def test_infinite_support_is_enclosed():
    found = prob(typed(GEOMETRIC))
    assert (found.mass, found[3]) == (1, fmpq(1, 16))
    assert HALF**41 in found[40] and found[40].width < fmpq(1, 10**20) and not found.complete


@pytest.mark.parametrize(
    ("text", "point", "value"),
    [
        (GEOMETRIC, "40", "1/2**41"),
        (G + "def main = 2 * g", "25", "0"),
        (G + "def main = g - 2", "12", "1/2**15"),
        (G + "def main = (g, flip)", "(20, true)", "1/2**22"),
        (r"fix (\t. ifz coin then 0 else 1 + t + t)", "10", "16796/2**21"),
        ("param p\ndef f n = if flip(p) then n else f (n + 1)\ndef main = f 0", "15", "p*(1 - p)**15"),
        (
            "type l = Nil | Cons(bool, l)\ndef main = if flip(1/3) then Nil else Cons(flip, main)",
            "Cons(true, Nil)",
            "1/9",
        ),
    ],
)
def test_one_probability_of_infinitely_many(text, point, value):
    point = parse_point(point)
    found = prob(typed(text), Budget(200_000), at=[point])
    assert equal(found[point], sympy.sympify(value)) and found.mass == 1


@pytest.mark.parametrize(
    ("main", "point", "value"),
    [
        ("g = g", True, fmpq(1, 3)),
        ("(g, 1) = (g, 1)", True, fmpq(1, 3)),
        ("g % 2", 0, fmpq(2, 3)),
        ("pred (pred (pred (pred (pred (pred g)))))", 9, HALF**16),
    ],
)
def test_lumps_are_never_told_apart(main, point, value):
    found = prob(typed(f"{G}def main = {main}"), SMALL, at=[point])[point]
    assert found == value or value in found


def test_an_error_is_not_folded_away():
    with pytest.raises(PcohError, match="4/3"):
        prob(typed("let k = rand 5 in flip(k / 3)"))


def test_a_huge_rand_is_enclosed():
    found = prob(typed(f"0 ⊕ rand {10**30}"), SMALL)
    assert HALF + HALF / 10**30 in found[0] and found[0].lower >= HALF


def test_numbers_that_double_in_length_are_cut():
    found = prob(typed("def climb n = climb (n * n + 1)\ndef main = if flip(1/4) then 0 else climb 0"), SMALL)
    assert found[0] in (fmpq(1, 4), Bounds(fmpq(1, 4), fmpq(1)))


def test_scores():
    assert prob(typed(r"fix (\loop. if flip then () else (score 3; loop))")).mass == INFINITY
    assert prob(typed(r"fix (\loop. if flip then () else (score 1.5; loop))")).mass == 2
    assert prob(typed(G + "def main = let n = g in score (n % 2); n"), SMALL).mass.upper == INFINITY
