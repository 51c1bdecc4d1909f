import pickle
from itertools import permutations

import sympy
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import pcoh
from pcoh.algebra.rational import RationalFunction
from pcoh.semantics.checking import check
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.normal import guards
from pcoh.semantics.normal.algebra import Algebra
from pcoh.semantics.normal.atoms import Kind
from pcoh.semantics.normal.forms import Normaliser
from pcoh.semantics.syntax.types import NAT
from tests.strategies import terms

LAS_VEGAS = "var f : nat -> nat\nfix (\\lv. let k = rand 4 in ifz f k then k else lv)"


def forms(*sources, language="ppcf"):
    normaliser = Normaliser()
    cores = [lower(check(pcoh.parse(source, language=language))) for source in sources]
    return normaliser.algebra, normaliser.forms(cores, 10**7)


def test_las_vegas_on_an_unknown_array():
    denotation = pcoh.denote(LAS_VEGAS, budget=300_000)
    misses = sum(sympy.Symbol(f"f({j})_ge1") for j in range(4))
    for k in range(4):
        assert sympy.cancel(denotation.normal_form[str(k)] - sympy.Symbol(f"f({k})_0") / (4 - misses)) == 0
    assert pickle.loads(pickle.dumps(denotation)).normal_form == denotation.normal_form


def test_arguments_are_shown_by_their_normal_forms():
    shown = pcoh.denote(r"\(f: bool -> bool) (x: bool). f (not (not x)) && f (assume x; true)").normal_form
    assert str(shown["true"]) == "f(x)_true*f({true: x_true})_true"
    assert pcoh.denote(r"\f: nat -> nat. fix f").normal_form is None


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=6), st.permutations(range(5)))
def test_the_order_of_draws_leaves_no_trace(edges, order):
    def program(order):
        draws = "".join(f"let a{i} = x in " for i in order)
        return "\\(x: nat) (f: nat -> nat -> unit). " + draws + "; ".join(f"f a{i} a{j}" for i, j in edges)

    _, (one, other) = forms(program(range(5)), program(order))
    assert one == other


def test_sums_that_look_alike_at_each_variable_are_kept_apart():
    def program(successors):
        draws = "".join(f"let a{i} = x in " for i in range(len(successors)))
        return (
            "\\(x: nat) (f: nat -> nat -> unit). " + draws + "; ".join(f"f a{i} a{j}" for i, j in enumerate(successors))
        )

    # One form for each cycle type.
    assert len(set(forms(*map(program, permutations(range(4))))[1])) == 5


@given(st.integers(-3, 3), st.integers(-3, 3), st.integers(-2, 2), st.integers(-40, 40), st.data())
def test_guards_have_the_values_of_their_tests(a, b, c, constant, data):
    algebra = Algebra(loopless=False)
    algebra.limit = 10**7
    symbols = algebra.variable(NAT), algebra.variable(NAT)
    x, y = map(RationalFunction.of, symbols)
    number = a * x + b * y + c * x * x + constant
    zero, sign = guards.zero(algebra, number), guards.sign(algebra, number)
    for _ in range(10):
        at = {symbol: fmpq(data.draw(st.integers(0, 42))) for symbol in symbols}
        value = algebra.substitute(number, at)
        assert algebra.substitute(zero, at) == int(value == 0)
        assert algebra.substitute(sign, at) == (value > 0) - (value < 0)


@given(terms("cbv", "nat", variables={"a": "nat", "b": "nat"}, depth=4, recursion=False, bounded=False), st.data())
def test_a_form_at_given_numbers_is_the_meaning_there(body, data):
    algebra, [form] = forms(f"var a, b : nat\n{body}", language="cbv")
    [clause] = algebra[form].parts
    for _ in range(3):
        a, b = data.draw(st.integers(0, 5)), data.draw(st.integers(0, 5))
        at = dict(zip(algebra[clause].bound, (fmpq(a), fmpq(b)), strict=True))
        outcomes = pcoh.prob(f"let a = {a} in let b = {b} in {body}", language="cbv").outcomes
        vector = sum(algebra.atom(Kind.RESULT, None, [fmpq(n)]) * fmpq(p.p, p.q) for n, p in outcomes.items())
        assert algebra.substitute(algebra[clause].parts[-1], at) == vector
