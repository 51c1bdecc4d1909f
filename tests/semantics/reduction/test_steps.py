import pytest
from flint import fmpq

from pcoh.algebra.bounds import Bounds
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.errors import PcohError
from pcoh.semantics.reduction.nodes import Store
from pcoh.semantics.reduction.source import start
from pcoh.semantics.reduction.steps import prob_after, step
from pcoh.semantics.syntax import show
from tests.semantics.reduction.programs import GEOMETRIC, lets, typed

HALF = fmpq(1, 2)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ppcf", r"(\x. x + x) coin", {"coin + coin": "1"}),
        ("ppcf", r"fix (\x. succ x)", {r"(\x. succ x) (fix (\x. succ x))": "1"}),
        ("ppcf", "succ 4", {"5": "1"}),
        ("ppcf", "ifz 0 then 1 else 2", {"1": "1"}),
        ("ppcf", "ifz 7 then 1 else 2", {"2": "1"}),
        ("ppcf", "if(7, 1, z·z + z)", {"6 + 6": "1"}),
        ("ppcf", "let x = 3 in x + x", {"3 + 3": "1"}),
        ("ppcf", "let x = coin in x", {"let x = 0 in x": "1/2", "let x = 1 in x": "1/2"}),
        ("ppcf", r"let f = (\x. x) ⊕ (\x. 1) in f 2", {r"((\x. x) ⊕ (\x. 1)) 2": "1"}),
        ("ppcf", r"(\x: nat. x) ⊕ (\y. y)", {r"\x: nat. x": "1"}),
        ("ppcf", "(coin, coin)", {"(0, coin)": "1/2", "(1, coin)": "1/2"}),
        ("ppcf", "let (a, b) = (1, 2) in (b, a)", {"(2, 1)": "1"}),
        ("ppcf", "(1, true) = (1, false)", {"false": "1"}),
        ("ppcf", "rand 3", {"0": "1/3", "1": "1/3", "2": "1/3"}),
        ("ppcf", "succ (rand 0)", {"succ omega": "1"}),
        ("ppcf", "1 // 0", {"omega": "1"}),
        ("ppcf", "score 2.5", {"()": "5/2"}),
        ("cbv", r"(\x. x + x) coin", {r"(\x. x + x) 0": "1/2", r"(\x. x + x) 1": "1/2"}),
        ("cbv", r"let f = \x. succ x in f 1", {r"(\x. succ x) 1": "1"}),
        ("cbv", r"fix f. \x: nat. succ (f x)", {r"\x: nat. succ ((fix f. \x: nat. succ (f x)) x)": "1"}),
        ("cbpv", "coin", {"return 0": "1/2", "return 1": "1/2"}),
        ("cbpv", "force (thunk coin)", {"coin": "1"}),
        ("cbpv", "let x = return 2 in return (x + 1)", {"return (2 + 1)": "1"}),
        ("cbpv", r"(\x. return x) (1 + 1)", {r"(\x. return x) 2": "1"}),
        ("cbpv", "case inl 3 of inl x -> return x | inr y -> return 0", {"return 3": "1"}),
        ("cbpv", r"fix t. (coin; force t)", {r"(\t. (coin; force t)) (thunk (fix t. (coin; force t)))": "1"}),
    ],
)
def test_rules(language, text, expected):
    found = {show(program.main): str(weight) for program, weight in step(typed(text, language))}
    assert found == {show(typed(term, language).main): weight for term, weight in expected.items()}


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ppcf", "3"),
        ("ppcf", r"\x. (\y. y) x"),
        ("ppcf", "def one = 1\ndef main = (one, one)"),
        ("ppcf", "var x : nat\nlet y = x in coin"),
        ("ppcf", "var f : nat -> nat\nsucc (f coin)"),
        ("cbv", "var x : nat\n(x, 1) = (x, 1)"),
        ("cbv", "var x : nat\n1 + x"),
        ("cbv", "var f : nat -> nat\nf 1"),
        ("cbpv", "var t : U F nat\nforce t"),
        ("cbpv", "return (thunk coin)"),
    ],
)
def test_a_normal_form_loops_on_itself(language, text):
    program = typed(text, language)
    assert step(program) == [(program, 1)]


def test_a_free_variable_is_not_captured():
    [(program, _)] = step(typed("var y : nat\n(\\x. \\y. x + y) y"))
    function = program.main
    assert function.name != "y" and [part.name for part in function.body.arguments] == ["y", function.name]


def test_a_formula_in_the_parameters_is_a_numeral():
    [(program, _)] = step(typed("param p\n(\\r. flip(r * r)) p"))
    assert [str(weight) for _, weight in step(program)] == [str(w) for _, w in step(typed("param p\nflip(p * p)"))]
    assert len(step(program)) == 2


@pytest.mark.parametrize("k", range(4))
def test_each_rule_costs_one_step(k):
    # A round is fix, β, coin and ifz; then each succ is a step.
    cost = 4 * (k + 1) + k
    assert prob_after(typed(GEOMETRIC), cost - 1)[k] == 0
    assert prob_after(typed(GEOMETRIC), cost)[k] == HALF ** (k + 1)


def test_a_definition_costs_nothing():
    assert prob_after(typed("def a = b\ndef b = 1\ndef main = (a, b)"), 0).outcomes == {(1, 1): 1}
    assert prob_after(typed("def f = succ g\ndef g = f\ndef main = f ⊕ 1"), 10**12).outcomes == {1: HALF}


def test_runs_that_meet_are_merged():
    program = typed("def go n = let k = n in ifz k then 0 else succ (coin; go (k - 1))\ndef main = go 300")
    assert prob_after(program, 10**6).outcomes == {300: 1}


def test_the_budget_gives_bounds():
    found = prob_after(typed("1 ⊕ rand 1000000000000"), 5, Budget(1000))
    assert (found[1], found[2]) == (Bounds(HALF, fmpq(1)), Bounds(fmpq(), HALF)) and found.reason
    with pytest.raises(Exhausted):
        step(typed("rand 1000000000000"))


@pytest.mark.parametrize(
    ("text", "message", "place"),
    [
        ("if false then flip(4/3) else\nflip(4/3)", "4/3", 29),
        ("1; score (0.0 - 1)", "negative", 3),
        ("sample < 0.5", "pcoh run", 0),
        (r"\x. x", "ground", 0),
        ("var x : nat\nx", "closed", 12),
    ],
)
def test_errors_have_their_place(text, message, place):
    with pytest.raises(PcohError, match=message) as error:
        prob_after(typed(text), 20)
    assert error.value.span.start == place


def test_deep_terms():
    program = lets(1500)
    assert prob_after(program, 10**4).outcomes == {1500: HALF, 1501: HALF}
    assert show(step(program)[0][0].main).count("let") == 1501


def test_work_is_linear_in_the_depth():
    def work(program):
        rules, node = start(program, Store())
        node, context = rules.redex(node)
        while not node.is_value:
            node, context = rules.redex(rules.contract(node), context)
        return rules.store.work

    for text in (
        lambda n: "let x = 0 in " + "let x = succ x in " * n + "x",
        lambda n: f"def f n = let k = n in ifz k then 0 else succ (f (k - 1))\ndef main = f {n}",
    ):
        assert work(typed(text(2000))) < 11 * work(typed(text(200)))
