"""The compiled chain against the reduction rules, and the fast table against the plain equations."""

import pytest
from flint import fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Rational, binomial

import pcoh
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import overlap
from pcoh.algebra.solve import least_solution
from pcoh.api.subject import Subject
from pcoh.semantics.compiler import emit, flatten, machine
from pcoh.semantics.meaning.equations import Calls
from tests.strategies import LANGUAGES, programs

SMALL = 20_000
each_language = pytest.mark.parametrize("language", LANGUAGES)


def table_of(text, language="ppcf", states=SMALL):
    compiled = machine.Machine(flatten.flatten(Subject.of(text, language, None).core))
    table = compiled.table(compiled.start())
    return table if table.explore(states) else None


@each_language
@settings(max_examples=60)
@given(data=st.data())
def test_adequacy_is_never_violated(language, data):
    text = data.draw(programs(language))
    assert pcoh.adequacy(text, language=language, budget=SMALL).verdict != "violated"


@each_language
@settings(max_examples=60)
@given(data=st.data())
def test_without_recursion_both_sides_are_exact_and_equal(language, data):
    text = data.draw(programs(language, recursion=False, bounded=False, parameter=data.draw(st.booleans())))
    assert pcoh.adequacy(text, language=language).verdict == "equal"


@each_language
@given(data=st.data())
def test_the_written_equations_have_the_denotation_as_least_solution(language, data):
    subject = Subject.of(data.draw(programs(language)), language, None, SMALL)
    try:
        written = Calls(subject.core, subject.budget).equations()
    except Exhausted:
        assume(False)
    solution = least_solution(written.system, list(written.results.values()), Budget.digits)
    denoted = pcoh.denote(subject.program, budget=SMALL)
    assert set(denoted.outcomes) == set(written.results)
    assert all(overlap(value, denoted._at(point)) for point, value in zip(written.results, solution, strict=True))


@pytest.mark.parametrize("language", ["ppcf", "cbv"])
@given(data=st.data())
def test_translation_preserves_the_denotation_and_the_probabilities(language, data):
    text = data.draw(programs(language, parameter=False))
    translated = pcoh.translate(text, language=language)
    for semantics in pcoh.denote, pcoh.prob:
        one, other = semantics(text, language=language, budget=SMALL), semantics(translated, budget=SMALL)
        assert all(overlap(one._at(point), other._at(point)) for point in {*one.outcomes, *other.outcomes})
        assert overlap(one._mass, other._mass)


def test_translation_keeps_parameters_and_subtraction_on_reals():
    text = "param p\nlet n = rand 2 in flip(1 - p * p / 2) && real n - 1 < 0"
    assert pcoh.denote(pcoh.translate(text)).outcomes == pcoh.denote(text).outcomes


@given(programs(recursion=False, bounded=False))
def test_ending_a_function_early_changes_nothing(text):
    whole = pcoh.denote(text).outcomes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(emit, "_DEEPEST", 2)
        patch.setattr(flatten, "LARGEST_INLINED", 0)
        assert pcoh.denote(text).outcomes == whole


@pytest.mark.parametrize(
    "text",
    [
        "def total n = ifz n then 0 else coin + total (n - 1)",
        "def total n = ifz n then 0 else total (n - 1) + coin",
        "def total n = ifz n then 0 else if flip then total (n - 1) else succ (total (n - 1))",
        "def total n = if n <= 1 then (ifz n then 0 else coin) else total (n // 2) + total (n - n // 2)",
    ],
)
def test_sums_as_products_of_polynomials(text):
    found = pcoh.denote(f"{text}\ndef main = total 40").outcomes
    assert found == {k: binomial(40, k) / 2**40 for k in range(41)}


@pytest.mark.parametrize(
    "step",
    [
        "flip(p) ; coin + t (n - 1)",
        "if flip(p) then coin + t (n - 1) else 1000",
        "if flip then 100000 else rand 3 + t (n - 1)",
        "if flip(1/3) then t n else if flip then rand 3 + t (n - 1) else t (n - 2) + 2",
        "(if flip then () else (t n; ())); rand 3 + t (n - 1)",
        "let k = t (n - 1) in k + k % 2 + coin",
    ],
)
def test_sums_that_mix_with_other_results(step):
    text = f"param p\ndef t m = let n = m in ifz n then 0 else ({step})\ndef main = t 9"
    assert pcoh.adequacy(text).verdict == "equal"


def test_a_loop_closes_when_its_argument_has_the_same_meaning():
    text = "def f x = if flip then x && x else f (not x)\ndef main = f flip(1/3)"
    assert table_of(text, states=200).rational() is not None
    assert pcoh.denote(text)[True] == Rational(2, 3) / 9 + Rational(1, 3) * 4 / 9


def test_a_loop_closes_when_the_meaning_of_its_argument_is_costly():
    text = """
    def slow n = ifz n then 0 else 1 + slow (n - 1)
    def walk n = if n = 2500 then false else if n = 2504 then true else walk (slow n + 1) <+> walk (slow n - 1)
    def main = walk 2501"""
    assert table_of(text, states=200_000).rational() == {True: fmpq(1, 4), False: fmpq(3, 4)}


def test_a_parameter_that_is_only_passed_on_is_no_part_of_a_state():
    assert table_of("def f n = if flip then 0 else f (n * n + 1)\ndef main = f 2", states=10)


def test_an_argument_is_not_run_before_the_test_that_guards_it():
    text = "def guarded k b = assume (k <= 3); b\ndef main = let k = rand 6 in guarded k flip(k / 3)"
    assert pcoh.denote(text).outcomes == {True: Rational(1, 3), False: Rational(1, 3)}


def test_values_that_python_calls_equal_stay_apart():
    text = "let a = (coin, 1) in let b = (flip, true) in let (x, y) = (1.0, 1) in (a, (b, x / (y + y)))"
    assert str(pcoh.denote(text)).splitlines()[-2].split("  ")[1] == "((1, 1), ((false, true), 1/2))"


def test_the_budget_counts_symbolic_biases():
    assert not table_of("param p\ndef f n = ifz n then () else (flip(p / n); f (n - 1))\ndef main = f 100", states=5000)


def test_a_table_stops_near_its_budget_when_values_multiply():
    text = "type t = Leaf | Node(t, t)\ndef grow = if flip then Leaf else Node(grow, grow)\ndef main = grow"
    compiled = machine.Machine(flatten.flatten(Subject.of(text, None, None).core))
    table = compiled.table(compiled.start())
    assert not table.explore(100_000)
    assert table.work < 110_000


def test_a_wide_draw_gets_bounds_and_does_not_fill_memory():
    found = pcoh.denote("rand 1000000000000000000000 % 2", budget=5000)[0]
    assert found == Rational(1, 2) or Rational(1, 2) in found


def test_no_text_of_the_program_is_compiled(monkeypatch):
    texts, compiled = [], machine.compiled
    monkeypatch.setattr(machine, "compiled", lambda text: texts.append(text) or compiled(text))
    pcoh.denote(
        "type t = Secret(nat)\n"
        "def hidden veiled = case Secret(veiled) of Secret(m) -> ifz m then 98765 else coin * hidden (m - 1)\n"
        "def main = hidden (rand 3)"
    )
    assert {"run" in text for text in texts} == {True, False}
    assert not [word for word in ("Secret", "hidden", "veiled", "98765") if word in "".join(texts)]


DEEP = 1500


@pytest.mark.parametrize(
    ("text", "point", "weight"),
    [
        ("let x = coin in " + "let x = x + 1 in " * DEEP + "x", DEEP, Rational(1, 2)),
        ("succ (" * DEEP + "coin" + ")" * DEEP, DEEP, Rational(1, 2)),
        (
            "let k = rand 2 in " + "".join(f"if k = {DEEP - i} then {i} else " for i in range(DEEP)) + "0",
            DEEP - 1,
            Rational(1, 2),
        ),
        ("assume flip; " * DEEP + "1", 1, Rational(1, 2**DEEP)),
        ("let f x = if flip then x else 0 in " + "f (" * DEEP + "1" + ")" * DEEP, 1, Rational(1, 2**DEEP)),
        ("def t n = let k = n in ifz k then 0 else k + t (k - 1)\ndef main = t 30000", 450015000, 1),
        ("type l = N | C(l)\ndef up n = ifz n then N else C(up (n - 1))\ndef main = up 30000 = up 30000", True, 1),
    ],
    ids=["lets", "succ", "else-if", "sequence", "arguments", "calls", "data"],
)
def test_nothing_leans_on_the_stack(text, point, weight):
    assert pcoh.denote(text)[point] == weight
