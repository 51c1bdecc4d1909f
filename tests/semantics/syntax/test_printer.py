from itertools import count

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from pcoh.markup import latex_name
from pcoh.semantics.checking import check
from pcoh.semantics.syntax import parse, show
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.latex import latex, latex_type
from pcoh.semantics.syntax.renaming import alpha_equal
from pcoh.semantics.syntax.traversal import children, free_variables, rebuild
from tests.semantics.samples import SAMPLES
from tests.strategies import LANGUAGES, programs, read_type, terms


def assert_round_trips(text, language):
    program = parse(text, language=language)
    assert parse(show(program), language=language) == program
    typed = check(program)
    again = check(parse(show(typed), language=language))
    assert again.main.type == typed.main.type
    assert show(check(parse(show(again), language=language))) == show(again)
    written = latex(typed)
    assert written.isascii() and written.count("{") == written.count("}")


def test_every_sample_round_trips():
    for text, language in SAMPLES:
        assert_round_trips(text, language)


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_generated_programs_round_trip(language, data):
    assert_round_trips(data.draw(programs(language)), language)


@pytest.mark.parametrize(
    "text",
    [
        r"case a of A -> (case b of B -> 1) | C -> \x. (); (case c of D -> 2) | E -> case d of G -> 3",
        r"(if a then b else c); (a; b); -(-1) - (2 - 3)",
        r"f (fix g) (\x. x) (coin(1) 2) (C(a, b)) coin (a, b)",
        "if ((a, b) = c) then 0.5 else 1 / 3",
    ],
)
def test_brackets_go_where_they_are_needed(text):
    assert parse(show(parse(text))) == parse(text)


def renamed(term, scope, fresh):
    if isinstance(term, t.Variable):
        return t.Variable(scope.get(term.name, term.name))
    names = [tuple(f"v{next(fresh)}" for _ in bound) for bound, _ in children(term)]
    parts = zip(children(term), names, strict=True)
    return rebuild(
        term, [renamed(c, scope | dict(zip(old, new, strict=True)), fresh) for (old, c), new in parts], names
    )


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_renaming_changes_nothing(language, data):
    program = parse(data.draw(terms(language)), language=language)
    other = parse(show(renamed(program.main, {}, count())), language=language)
    assert other == program
    assert free_variables(other.main) == free_variables(program.main)
    assert alpha_equal(check(other).main, check(program).main)


@pytest.mark.parametrize(
    ("left", "right"),
    [(r"\x y. x", r"\x y. y"), (r"\x. y", r"\y. y"), ("1", "1.0"), (r"\x: nat. x", r"\x. x"), ("1 + 2", "1 - 2")],
)
def test_terms_that_differ(left, right):
    assert parse(left) != parse(right)


def test_free_variables():
    assert free_variables(parse(r"let x = x in let rec f y = f y z in ifz(w, p, p. p x)").main) == {"x", "z", "w", "p"}


def test_names_that_text_would_confuse_are_changed():
    body = t.Primitive("succ", (t.Apply(t.Defined("d"), t.Pair(t.Variable("d"), t.Variable("succ"))),))
    term = t.Lambda("succ", None, t.Lambda("d", None, t.Lambda("in#3", None, body)))
    assert show(term) == r"\succ_2. \d_2. \in_2. succ (d (d_2, succ_2))"
    assert show(t.Lambda("force", None, t.Variable("force")), "cbpv") == r"\force_2. force_2"


def test_a_recursive_main_after_a_step():
    program = check(parse("def main = 0 <+> succ main"))
    stepped = t.TypedProgram("ppcf", (), (), {}, program.definitions, program.definitions["main"].right)
    assert show(stepped) == "def main_2 : nat = 0 <+> succ main_2\ndef main : nat = succ main_2"


@pytest.mark.parametrize("value", [fmpq(2), fmpq(0), fmpq(-1, 8), fmpq(1, 3), fmpq(-7, 3), fmpq(1, 1000)])
def test_reals_read_back_as_reals(value):
    back = check(parse(show(t.Primitive("exp", (t.Constant(value),))))).main.arguments[0].value
    assert (type(back), back) == (fmpq, value)


def test_latex():
    assert parse("ifz x then 1 / 2 else f x")._repr_latex_() == r"$\mathsf{ifz}(x, 1 / 2, f\;x)$"
    assert latex_type(read_type("U (nat * a -> F nat)"), "cbpv") == (
        r"\mathsf{U}\,(\mathsf{nat} \otimes \mathsf{a} \multimap \mathsf{F}\,\mathsf{nat})"
    )
    assert [latex_name(name) for name in ("a_b", "x'", "dé", "α₁", "中")] == [
        r"\mathit{a\_b}",
        r"\mathit{x{}'}",
        r"\mathit{d\acute{e}}",
        r"\mathit{\alpha {}_1}",
        r"\mathit{\langle 4E2D\rangle }",
    ]
