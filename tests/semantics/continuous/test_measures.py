"""The measures of programs, against values worked out by other means."""

import pickle

import pytest
import sympy
from sympy import E, Rational, erf, exp, log, oo, pi, sqrt

import pcoh
from pcoh.errors import PcohError

SMALL = 150_000
TOTAL = "def total n = ifz n then 0.0 else sample + total (n - 1) "
DISC = r"fix (\r. let x = uniform (-1) 1 in let y = uniform (-1) 1 in if x * x + y * y <= 1 then x else r)"
BELOW = r"let a = sample in fix (\r. let x = sample in if x <= a then x else r)"
BOX_MULLER = "let x = sample in let y = sample in sqrt(-2 * log(x)) * cos(2 * pi * y)"
x = sympy.Symbol("x")

WEIGHTS = [
    ("sample * sample", "0..1/2", (1 + log(2)) / 2),
    ("let x = sample in let y = sample in let z = sample in x * x + y * y + z * z <= 1", True, pi / 6),
    ("normal 0 1 / normal 0 1", "-oo..1", Rational(3, 4)),
    ("exponential 1 + exponential 1", "0..1", 1 - 2 / E),
    (TOTAL + "def main = total 7", "0..2", Rational(2**7 - 7, 5040)),
    (BELOW, "0..1/2", (1 + log(2)) / 2),
    (DISC, "0..1/2", Rational(1, 6) + sqrt(3) / (4 * pi)),
    ("def k p = let q = p * sample in if q < exp(-2) then 0 else succ (k q) def main = k 1.0", 3, 8 * exp(-2) / 6),
    ("def k t n = let q = t + exponential 2 in if q > 1 then n else k q (n + 1) def main = k 0.0 0", 2, 2 * exp(-2)),
    ("def run x = let y = sample in if y < x then succ (run y) else 0 def main = run 1.0", 3, Rational(1, 8)),
    (r"let x = sample in fix (\l. if flip(x) then 0 else succ l)", 2, Rational(1, 12)),
    (r"fix (\t. if sample < sample then () else (t; t; t))", "()", (sqrt(5) - 1) / 2),
    ("let d = sample in let t = uniform 0 pi in d <= sin t", True, 2 / pi),
    ("exp (normal 0 1)", "0..2", (1 + erf(log(2) / sqrt(2))) / 2),
    ("let x = sample in sqrt ((x - 0.5) * (x - 0.5)) = x - 0.5", True, Rational(1, 2)),
    ("let x = sample in (x, 1 - x)", "(0..1/2, 0..3/4)", Rational(1, 4)),
    ("let x = sample in (x, 1.0) = (max x 0.25, 1.0)", True, Rational(3, 4)),
    ("sample / max 0 (uniform (-1) 1)", "-oo..oo", Rational(1, 2)),
    ("norm (let b = flip in score (if b then 3 else 1); b)", True, Rational(3, 4)),
    ("let a = sample in norm (let x = sample in assume (x < a); x)", "0..1/2", (1 + log(2)) / 2),
    ("def f n p = ifz n then 0 else coin(p) + f (n - 1) p def main = let p = sample in f 16 p", 5, Rational(1, 17)),
    ("if flip then 0.5 else 2.0", "0..1", Rational(1, 2)),
]


def same(found, wanted):
    return not isinstance(found, pcoh.Bounds) and (found == wanted or abs(sympy.N(found - wanted, 30)) < 1e-25)


@pytest.mark.parametrize(("text", "index", "wanted"), WEIGHTS)
def test_weights_are_exact(text, index, wanted):
    assert same(pcoh.denote(text, budget=SMALL)[index], wanted)


@pytest.mark.parametrize(("text", "index", "wanted"), WEIGHTS)
def test_the_reduction_rules_give_the_same_weights(text, index, wanted):
    found = pcoh.prob(text, budget=SMALL)[index]
    assert wanted in found if isinstance(found, pcoh.Bounds) else same(found, wanted)


@pytest.mark.parametrize(
    ("text", "mean", "variance"),
    [
        (BOX_MULLER, 0, 1),
        (DISC, 0, Rational(1, 4)),
        (TOTAL + "def main = total 30 / 30", Rational(1, 2), Rational(1, 360)),
        ("let x = normal 0 1 in let y = sample in x * y + y + sample", 1, Rational(1, 2)),
        ("let x = beta 2.5 1.5 in score x; x", Rational(7, 10), Rational(7, 200)),
        ("let s = exponential 1 in normal 0 s", 0, 2),
        ("1 / sqrt sample", 2, oo),
        ("let m = normal 0 2 in obs (normal m 1) 1; obs (normal m 1) 2; m", Rational(4, 3), Rational(4, 9)),
    ],
)
def test_moments(text, mean, variance):
    found = pcoh.denote(text)
    assert same(found.mean, mean) and same(found.variance, variance)


@pytest.mark.parametrize("text", ["normal 0 1 / normal 0 1", "normal 1 1 / normal 2 1", "1 / uniform (-1) 2"])
@pytest.mark.parametrize("statistic", ["mean", "variance"])
def test_a_mean_that_does_not_exist_is_undefined(text, statistic):
    with pytest.raises(PcohError, match="undefined"):
        getattr(pcoh.denote(text), statistic)


def test_a_heavy_tail_from_a_score_is_not_cancelled_by_symmetry():
    with pytest.raises(PcohError, match="undefined"):
        pcoh.denote("let y = normal 0 1 in score (exp (y * y / 2) / (1 + y * y)); y * normal 0 1").mean  # noqa: B018


def test_a_mean_can_be_infinite():
    assert (pcoh.denote("1 / sample").mean, pcoh.denote("-1 / sample").mean) == (oo, -oo)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (BOX_MULLER, exp(-(x**2) / 2) / sqrt(2 * pi)),
        ("normal 0 1 / normal 0 1", 1 / (pi * (1 + x**2))),
        ("sample + sample", sympy.Max(0, 1 - abs(x - 1))),
        ("max sample 0.25", sympy.Piecewise((1, (x > Rational(1, 4)) & (x < 1)), (0, True))),
    ],
)
def test_densities(text, wanted):
    density = pcoh.denote(text).density
    assert all(same(density.subs(x, Rational(k, 7)), wanted.subs(x, Rational(k, 7))) for k in (-3, 1, 5, 9, 20))


def test_atoms_at_irrational_points():
    found = pcoh.denote("if flip then sqrt 2 else 1.0")
    assert (dict(found.atoms), found.complete) == ({1: Rational(1, 2), sqrt(2): Rational(1, 2)}, False)


def test_an_atom_that_the_normal_form_hides_is_not_missed():
    found = pcoh.denote("let x = sample in sin x * sin x + cos x * cos x", budget=20_000)
    assert 1 in found[1] and found.density is None


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("let x = sample in score (1 / x); x", "infinite"),
        (r"fix (\l. if sample * sample < 0.5 then () else (score 9; l))", "infinite"),
        ("let x = sample in assume (x = 0.5); x", "zero"),
        (r"fix (\l. let x = normal 0 1 in l)", "zero"),
        ("score (exp (sin (normal 0 1))); 1", "finite"),
    ],
)
def test_evidence_is_named(text, evidence):
    assert pcoh.denote(text, budget=SMALL).evidence == evidence


def test_scores_that_are_still_to_come_widen_the_bounds():
    text = "def f t = let u = t + sample in if u > 3 then () else (score 2; f u) def main = f 0.0"
    assert pcoh.denote(text, budget=20_000).mass.upper > 10**9


@pytest.mark.parametrize(
    ("text", "message", "column"),
    [
        ("1 + log (normal 0 1)", "log", 5),
        ("1 + sqrt (sample - 0.001)", "sqrt", 5),
        ("(); score (sample - 0.5)", "negative", 5),
        ("1 + normal 0 (sample - 0.5)", "standard deviation", 5),
        ("not flip(2 * sample)", "between 0 and 1", 5),
        ("1 + norm (score 0; 1)", "zero", 5),
        ("1 + norm (score (1 / sample); 1)", "infinite", 5),
        ("param p def main = normal p 1", "--set", 20),
    ],
)
def test_errors_have_their_place(text, message, column):
    with pytest.raises(PcohError, match=message) as raised:
        pcoh.denote(text)
    assert raised.value.span.column == column


def test_an_error_on_a_null_set_is_none():
    assert pcoh.denote("let x = normal 0 1 in let y = sample in log (x * x + y) + sqrt (1 - y * y)").mass == 1


def test_the_two_readings():
    left, right = "let x = beta 1 1 in score x; x", "score 0.5; beta 2 1"
    assert pcoh.denote(left)["0..1/2"] == pcoh.denote(right)["0..1/2"] == Rational(1, 8)
    assert [pcoh.denote(text, reading="lazy")["(0..1/4, 0..1)"] for text in (left, right)] == [Rational(1, 4), 0]
    discrete = pcoh.denote("let b = flip in score (if b then 3 else 0); b", reading="lazy")
    assert dict(discrete.outcomes) == {(0, False): Rational(1, 2), (3, True): Rational(1, 2)}


@pytest.mark.parametrize(("language", "wanted"), [("ppcf", 0), ("cbv", 1)])
def test_evaluation_order(language, wanted):
    assert pcoh.denote(r"(\x: real. x - x) sample", language=language)[0] == wanted


def test_a_function_applied_to_a_measure():
    twice = pcoh.denote(r"\x: real. x + x")(pcoh.denote("sample"))
    assert pickle.loads(pickle.dumps(twice))["0..1/2"] == Rational(1, 8)


@pytest.mark.parametrize("step", ["4 * y * (1 - y)", "sin y"])
def test_formulas_that_grow_end_in_bounds(step):
    text = f"def f n x = ifz n then x else let y = x in f (n - 1) ({step}) def main = f 3000 sample"
    assert isinstance(pcoh.denote(text, budget=30_000)["0..1/2"], pcoh.Bounds)
