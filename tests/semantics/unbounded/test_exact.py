"""Programs with infinitely many states whose answers are known by hand."""

import math
from pathlib import Path

import pytest
import sympy
from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import INFINITY, Bounds, to_sympy
from pcoh.errors import PcohError
from pcoh.model.points import parse_point
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.meaning.methods import ground_meaning
from tests.semantics.unbounded.programs import GEOMETRIC, LIST, TREE, meaning, symbolic, typed

HALF = fmpq(1, 2)
HEADS = "def heads n = ifz n then 0 else coin + heads (n - 1)\n"
PUSH = "def push s = if flip(1/3) then s else push Cons(flip, s)\n"


def same(number, text):
    """Compared at a point, since the two may be written differently."""
    difference = to_sympy(number) - sympy.sympify(text)
    point = {symbol: sympy.Rational(1, 3 + k) for k, symbol in enumerate(sorted(difference.free_symbols, key=str))}
    return abs(difference.subs(point).evalf(30, chop=True)) < 1e-25


def walk(base, step, start):
    return f"def walk n = ifz n then {base} else {step}\ndef main = {start}"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ppcf", "fix (\\g. ifz coin then 0 else succ g)"),
        ("ppcf", "def a = 0 <+> 1 + b\ndef b = 0 <+> a + 1\ndef main = a"),
        ("ppcf", "def a = 0 <+> (1 <+> 2 + a)\ndef main = a"),
        ("ppcf", "def count n = if flip then n else count (n + 1)\ndef main = count 0"),
        ("ppcf", "def count n = if flip(1/3) then n else count (n + coin)\ndef main = count 0"),
        ("ppcf", "def again f x = if flip then x else again f (f x)\ndef main = again succ 0"),
        (
            "ppcf",
            "def f = if flip then (0, true) else let (n, b) = f in (n + 1, not b)\ndef main = let (n, b) = f in n",
        ),
        ("cbv", "def again f x = if flip then x else again f (f x)\ndef main = again (\\n. n + 1) 0"),
        ("cbv", "def g u = if flip then 0 else 1 + g ()\ndef main = g ()"),
        ("cbpv", "def g : F nat = let c = coin in ifz c then return 0 else let n = g in return (n + 1)\ndef main = g"),
    ],
)
def test_every_spelling_of_a_geometric(language, text):
    found = meaning(text, language)
    assert same(found.generating_function(), "1/(2 - z)")
    assert (found.mass, found.mean(), found.variance(), found.moment(3)) == (1, 1, 2, 13)
    assert found.at(1000) == HALF**1001
    assert found.distribution.outcomes == {n: HALF ** (n + 1) for n in range(10)}
    assert found.distribution.elsewhere == Bounds(fmpq(), HALF**10)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        (GEOMETRIC + "def main = g // 3", "7/(8 - z)"),
        (GEOMETRIC + "def main = g - g", "2/3 + z/(3*(2 - z))"),
        (GEOMETRIC + "def main = min g g", "3/(4 - z)"),
        (GEOMETRIC + "def main = let a = g in let b = g in if a < b then b else a", "2/(2 - z) - 3/(4 - z)"),
        (GEOMETRIC + "def main = let n = g in n + n", "1/(2 - z**2)"),
        (GEOMETRIC + "def main = let n = g in assume (n > 3); n", "z**4/(16*(2 - z))"),
        (GEOMETRIC + "def main = let n = g in assume (n % 2 = 0); n", "2/(4 - z**2)"),
        (
            GEOMETRIC + "def even n = ifz n then true else not (even (n - 1))\n"
            "def main = let n = g in assume (even n); n",
            "2/(4 - z**2)",
        ),
        (
            GEOMETRIC + "def sum n a = ifz n then a else sum (n - 1) (a + g)\ndef main = let n = g in sum n 0",
            "(2 - z)/(3 - 2*z)",
        ),
        (TREE + HEADS + "def main = let n = t in heads n", "(3 - sqrt(5 - 4*z))/(z + 1)"),
        (
            "param p\ndef f r = ifz r then 0 else if flip(p) then f (r - 1) else 1 + f r\ndef main = f 5",
            "(p/(1 - (1 - p)*z))**5",
        ),
        (walk(0, "1 + (if flip then walk (n - 1) else walk (n + 1))", "walk 2"), "((1 - sqrt(1 - z**2))/z)**2"),
        (
            "def walk n t = ifz n then t else if flip(2/3) then walk (n - 1) (t + 1) else walk (n + 1) (t + 1)\n"
            "def main = walk 3 0",
            "((3 - sqrt(9 - 8*z**2))/(2*z))**3",
        ),
        (
            "def walk s = let (n, t) = s in ifz n then t else\n"
            "  if flip(2/3) then walk (n - 1, t + 1) else walk (n + 1, t + 1)\n"
            "def main = walk (1, 0)",
            "(3 - sqrt(9 - 8*z**2))/(2*z)",
        ),
        (LIST + "def main = len draw", "1/(3 - 2*z)"),
        (LIST + PUSH + "def main = len (push Nil)", "1/(3 - 2*z)"),
        (
            LIST + "def keep s = case s of Nil -> Nil | Cons(x, r) -> if x then Cons(x, keep r) else keep r\n"
            "def main = len (keep draw)",
            "1/(2 - z)",
        ),
        (
            LIST
            + "def both s t = case s of Nil -> t | Cons(x, r) -> Cons(x, both r t)\ndef main = len (both draw draw)",
            "1/(3 - 2*z)**2",
        ),
        ("def g = ifz coin then 0 else (score 1.5; succ g)\ndef main = g", "2/(4 - 3*z)"),
    ],
)
def test_generating_functions(text, function):
    found = meaning(text)
    assert same(found.generating_function(), function)
    assert same(found.at(5), sympy.series(sympy.sympify(function), sympy.Symbol("z"), n=6).coeff(sympy.Symbol("z"), 5))


@pytest.mark.parametrize(
    ("text", "point", "weight"),
    [
        (GEOMETRIC + "def main = g = g", "true", "1/3"),
        (GEOMETRIC + "def main = g % 5", "1", "8/31"),
        (TREE + GEOMETRIC + "def main = t < g", "true", "(3 - sqrt(5))/2"),
        (TREE + "def main = t % 2", "0", "(sqrt(17) - 1)/4"),
        ("def t = if flip(2/3) then 1 else t + t\ndef main = t > 3", "true", "29/243"),
        (walk("true", "if flip(2/3) then walk (n - 1) else not (walk (n + 1))", "walk 1"), "true", "(sqrt(17) - 1)/4"),
        (walk(0, "if flip(2/3) then walk (n - 1) else 1 - walk (n + 1)", "walk 1"), "0", "(sqrt(17) - 1)/4"),
        (walk(0, "if flip(2/3) then walk (n - 1) else (walk (n + 1) + 1) % 2", "walk 1"), "0", "(sqrt(17) - 1)/4"),
        (
            "def walk n b = ifz n then b else if flip(2/3) then walk (n - 1) b else walk (n + 1) (not b)\n"
            "def main = walk 1 true",
            "true",
            "(sqrt(17) - 1)/4",
        ),
        ("fix (\\w n. if(n, (), z. if flip(1/3) then w z else w (succ (succ z)))) 2", "()", "1/4"),
        ("def w m = let n = m in ifz n then () else w (n + 2 * coin(1/3) - 1)\ndef main = w 2", "()", "1/4"),
        ("def w n = if n = 100 then () else if flip(1/3) then w (n - 1) else w (n + 1)\ndef main = w 103", "()", "1/8"),
        (
            "def w n = if n < 2 then n else if flip then w (n - 2) else w (n + 1)\ndef main = w 2",
            "0",
            "(sqrt(5) - 1)/2",
        ),
        (
            walk("()", "if flip(if n % 2 = 0 then 1/3 else 1/2) then walk (n - 1) else walk (n + 1)", "walk 1"),
            "()",
            "3/4",
        ),
        (
            GEOMETRIC + walk("()", "if flip(1/3) then walk (n - 1) else walk (n + 1)", "let n = g in walk n"),
            "()",
            "2/3",
        ),
        (LIST + "def main = draw = draw", "true", "1/7"),
        (LIST + PUSH + "def main = push Nil", "Cons(true, Cons(false, Nil))", "1/27"),
        (
            LIST + "def rev s a = case s of Nil -> a | Cons(x, r) -> rev r Cons(x, a)\ndef main = rev draw Nil",
            "Cons(true, Nil)",
            "1/9",
        ),
        (GEOMETRIC + "type l = N | C(nat, l)\ndef d = N <+> C(g, d)\ndef main = d", "C(40, C(2, N))", "1/2**47"),
        ("def f n b = if flip then (n, b) else f (n + 1) (not b)\ndef main = f 0 true", "(30, true)", "1/2**31"),
        ("def f n b = if flip then (n, b) else f (n + 1) (not b)\ndef main = f 0 true", "(31, true)", "0"),
        ("def f = if flip then 0 else coin + 2 * f\ndef main = f", "5", "1/96"),
    ],
)
def test_single_weights(text, point, weight):
    assert same(meaning(text).at(parse_point(point)), weight)


def test_a_dropped_draw_is_weighed_by_its_mass():
    leaky = "def t = if flip(1/3) then 0 else 1 + t + t\n"
    assert meaning(leaky + "def main = let n = t in true").mass == HALF
    assert meaning(leaky + "def main = t > 0").distribution.outcomes == {False: fmpq(1, 3), True: fmpq(1, 6)}
    assert meaning(leaky + "def main = 0 * t + 0 * t").mass == HALF**2


def test_a_draw_is_never_copied():
    shared = meaning(GEOMETRIC + "def main = let n = g in (\\x. x % 2 = x % 2) n")
    assert shared.distribution.outcomes == {True: 1}
    assert meaning(GEOMETRIC + "def main = (\\x. x % 2 = x % 2) g").at(True) == fmpq(5, 9)


def test_far_coefficients():
    catalan = fmpq(math.comb(2000, 1000), 1001)
    assert meaning(TREE + "def main = t").at(1000) == catalan * fmpq(2, 3) ** 1001 * fmpq(1, 3) ** 1000
    assert meaning(GEOMETRIC + "def main = g").at(200_000) == HALF**200_001
    far = meaning(GEOMETRIC + f"def main = {10**400} + g + (g; 0)")
    assert (far.distribution[10**400 + 1], far.at(7), far.variance()) == (HALF**2, 0, 2)


def test_comparisons_with_large_constants():
    assert meaning(GEOMETRIC + "def main = g + g >= 1000").at(True) == 1002 * HALF**1001
    assert meaning(GEOMETRIC + "def main = 1000 = g").at(True) == HALF**1001
    assert meaning(TREE + "def main = t = 100").at(True) == meaning(TREE + "def main = t").at(100)


def test_a_draw_that_depends_on_its_own_comparison():
    found = symbolic(
        typed("def f = if flip then 0 else if flip then f + 20 else if f < 20 then 20 else 0\ndef main = f"), 10**5
    )
    # With x the weight of 0, x = 1/2 + (1 − x)/4.
    assert found.at(0) == fmpq(3, 5)


def test_a_finite_support_is_listed_whole():
    capped = meaning(GEOMETRIC + "def main = min g 40").distribution
    assert capped.complete and capped.outcomes == {n: HALF ** min(n + 1, 40) for n in range(41)}
    pairs = meaning(GEOMETRIC + "def main = (min g 5, min g 5)").distribution
    assert pairs.complete and len(pairs.outcomes) == 36


def test_a_large_finite_support_is_left_to_the_plain_table():
    found = meaning(
        "type l = N | C(bool, l)\ndef f n = ifz n then N else C(flip, f (n - 1))\ndef main = f 13", states=50_000
    )
    assert found.distribution.complete and len(found.distribution.outcomes) == 2**13


def test_moments_that_diverge():
    critical = meaning(walk(0, "1 + (if flip then walk (n - 1) else walk (n + 1))", "walk 1"))
    assert (critical.mass, critical.mean(), critical.variance()) == (1, INFINITY, INFINITY)
    heavy = meaning("def g = ifz coin then 0 else (score 2; succ g)\ndef main = g")
    assert (heavy.mass, heavy.at(9)) == (INFINITY, HALF)


def test_a_ring_has_a_mean_without_a_closed_form(monkeypatch):
    monkeypatch.setattr("pcoh.semantics.unbounded.counting._FEWEST_LUMPED", 10**9)
    ring = (Path(__file__).parents[3] / "benchmarks/workloads/herman.ppcf").read_text()
    assert meaning(ring.replace("size = 9", "size = 3")).mean() == fmpq(4, 3)
    seven = meaning(ring.replace("size = 9", "size = 7"))
    assert seven.generating_function() is None
    assert seven.mass == 1 and 5 < seven.mean() < 6


@pytest.mark.parametrize(
    "text",
    [
        GEOMETRIC + "def main = flip(if g > 30 then 2 else 1/2)",
        "def g = ifz coin then 0 else (flip(2); succ g)\ndef main = let n = g in ()",
        "def walk n = ifz n then flip(2) else if flip then walk (n - 1) else (walk (n + 1); omega)\ndef main = walk 3",
    ],
)
def test_an_error_is_not_lost(text):
    with pytest.raises(PcohError, match="between 0 and 1"):
        meaning(text)


def test_an_error_is_not_invented():
    assert meaning(GEOMETRIC + "def main = flip(if 2 * g = 7 then 2 else 1/2)").at(True) == HALF
    # The walk only returns true, so the bad coin is tossed only after a wrong guess.
    text = walk("true", "if flip(9/10) then walk (n - 1) else if walk (n + 1) then true else flip(2)", "walk 1")
    found = meaning(text, states=20_000).at(True)
    assert found == 1 or 1 in found


def test_a_value_used_twice_gets_bounds():
    text = LIST + "def main = let s = draw in len s = len s + 0 * len s"
    found = meaning(text, states=20_000)
    assert 1 in found.at(True) and found.at(True).lower > HALF
    assert "--budget" in found.distribution.reason
    with pytest.raises(Exhausted):
        ground_meaning(lower(typed(text)), Budget(states=5000), enclosing=False)


def test_the_mean_of_a_cut_distribution_has_no_upper_bound():
    found = meaning(GEOMETRIC + "def main = g * g", states=20_000)
    mean, variance = found.mean(), found.variance()
    assert HALF < mean.lower <= 1 and mean.upper == INFINITY
    assert variance.lower >= 0 and 8 in variance


def test_bounds_cannot_depend_on_a_parameter():
    with pytest.raises(PcohError, match="--set"):
        meaning("param p\ndef g = if flip(p) then 0 else succ g\ndef main = g * g", states=3000)


def test_the_chance_that_a_ring_is_stable_within_ten_rounds():
    ring = (Path(__file__).parents[3] / "benchmarks/workloads/herman.ppcf").read_text().replace("size = 9", "size = 7")
    rounds, within = meaning(ring), meaning(ring.replace("main = rounds 0", "main = rounds 0 <= 10"), states=100_000)
    assert within.at(True) == sum(map(rounds.at, range(11)))
