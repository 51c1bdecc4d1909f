import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from pcoh.errors import PcohError
from pcoh.semantics.checking import check, check_definitions, check_together
from pcoh.semantics.checking.notes import notes
from pcoh.semantics.syntax import parse, show, show_type
from pcoh.semantics.syntax.types import BOOL, Arrow
from tests.semantics.checking.typing_rules import verify
from tests.semantics.samples import SAMPLES
from tests.strategies import LANGUAGES, programs

LIST = "type list = Nil | Cons(nat, list)\n"


def typed(text, language="ppcf"):
    program = check(parse(text, language=language))
    verify(program)
    return program


def test_every_sample_obeys_the_typing_rules():
    for text, language in SAMPLES:
        typed(text, language)


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_generated_programs_obey_the_typing_rules(language, data):
    typed(data.draw(programs(language, parameter=True)), language)


@pytest.mark.parametrize(
    ("language", "text", "type"),
    [
        ("ppcf", r"\x. x", "nat -> nat"),
        ("ppcf", r"\x. x + 0.5", "nat -> real"),
        ("ppcf", "log", "real -> real"),
        ("ppcf", "def f (x: real) = x def main = f", "real -> real"),
        ("ppcf", "if flip then 1 else 0.5", "real"),
        ("ppcf", "let p = (1, true) in if flip then p else (0.5, false)", "real * bool"),
        ("ppcf", "def id x = x def main = (id 1, id id true)", "nat * bool"),
        ("ppcf", "let twice f x = f (f x) in twice twice succ 0", "nat"),
        ("ppcf", r"\y. let f x = x + y in (f 1, f 0.5)", "nat -> nat * real"),
        ("ppcf", "def g y = let f x = x - y in f 1 def main = (g 2, g 2.0)", "nat * real"),
        ("ppcf", "def double x = x + x def main = (rand (double 2), double 0.5)", "nat * real"),
        (
            "ppcf",
            "def a x = b x def b x = if flip then x else a x def main = (a 1, b true, b 0.5)",
            "nat * bool * real",
        ),
        ("ppcf", "def true x y = x def main = true () 2", "unit"),
        ("ppcf", LIST + "def main = Cons", "nat -> list -> list"),
        ("ppcf", "type a = E | A(b) type b = B(a) def main = A(B(E)) = E", "bool"),
        ("ppcf", "type point = real * real var p : point p", "real * real"),
        ("cbv", "(succ, 1)", "(nat -> nat) * nat"),
        ("cbv", r"\g: nat -> nat. (\f: nat -> real. f 1) g", "(nat -> nat) -> real"),
        ("cbpv", "omega", "F nat"),
        ("cbpv", "coin <+> sample", "F real"),
        ("cbpv", r"\t: U F nat. (\s: U F real. force s) t", "U F nat -> F real"),
        ("cbpv", "let rec f x = ifz x then return () else f (x - 1) in f 3", "F unit"),
        ("cbpv", "let (a, b) = return (1, true) in return inl b", "F (bool + nat)"),
        ("cbpv", r"\x: Fix a. 1 + a. (\y: Fix b. 1 + 1 + b. return ()) x", "(Fix a. unit + a) -> F unit"),
        ("cbpv", "type l = 1 + bool * l def main : F l = return inr(true, inl ())", "F (Fix l. unit + bool * l)"),
        ("cbpv", "type b = T | F def main : F b = return F", "F b"),
    ],
)
def test_types(language, text, type):
    assert show_type(typed(text, language).main.type) == type


@pytest.mark.parametrize(
    ("language", "text", "elaborated"),
    [
        ("ppcf", "flip(1 - 2)", "flip(real (1 - 2))"),
        ("ppcf", "1 - 2.0", "1.0 - 2.0"),
        ("ppcf", "bernoulli 1/3", "flip(1/3)"),
        ("ppcf", "flip || omega", "if flip then true else omega"),
        ("ppcf", "obs (normal 0 1) 2", "score (normal_pdf 0.0 1.0 2.0)"),
        ("ppcf", "min(1, 2)", "min 1 2"),
        ("ppcf", "let rec g = coin in g + g", r"(\g: nat. g + g) (fix (\g: nat. coin))"),
        ("cbv", "let rec g = coin in g + g", r"let g = fix (\g: nat. coin) in g + g"),
        ("cbv", "normal sample", r"(\x: real. \y: real. normal x y) sample"),
        ("cbv", r"var h : (nat -> nat) -> nat -> nat fix h", r"fix (\f: nat -> nat. h (\x: nat. f x))"),
        ("ppcf", "type t = A | B | C(t) def main = case A of B -> 1 | _ -> 2", "case A of B -> 1 | A -> 2 | C(_) -> 2"),
    ],
)
def test_elaboration(language, text, elaborated):
    assert show(typed(text, language).main) == elaborated


def test_a_definition_is_copied_for_each_type_and_unused_ones_are_dropped():
    program = typed("def less x = x - 1 def spare = 0 def main = (less 0, less 0.5, less 1)")
    assert {name: body.body.name for name, body in program.definitions.items()} == {
        "less": "monus",
        "less#2": "subtract",
    }


def test_the_copies_of_a_local_function_capture_nothing():
    typed("let f x = x in let f y = (f y, f true) in (f 1, f ())")


def test_no_binder_captures_a_variable_of_a_definition():
    typed(r"var x : bool def d = x def main = \x: nat. if d then x else 0")


def test_settings():
    program = check(parse("param p, q flip(p * q)"), {"p": fmpq(1, 4)})
    assert (program.parameters, show(program.main)) == (("q",), "flip(0.25 * q)")
    with pytest.raises(PcohError, match="did you mean `bias`"):
        check(parse("param bias 1"), {"bais": fmpq(1)})
    with pytest.raises(PcohError, match="cannot be set to 3/2"):
        check(parse("param p 1"), {"p": fmpq(3, 2)})


@pytest.mark.parametrize(
    ("left", "right", "type"),
    [
        ("omega", "flip", "bool"),
        ("coin", "0.5", "real"),
        (r"\x y. (x && x, y)", r"\x (y: real). omega", "bool -> real -> bool * real"),
    ],
)
def test_two_programs_take_one_type(left, right, type):
    for program in check_together(parse(left), parse(right)):
        verify(program)
        assert show_type(program.main.type) == type


def test_two_programs_that_cannot():
    with pytest.raises(PcohError, match="different types: nat -> nat and bool -> bool"):
        check_together(parse(r"\x: nat. x"), parse(r"\x: bool. x"))
    with pytest.raises(PcohError, match="differently"):
        check_together(parse("type t = A def main = A"), parse("type t = A | B def main = A"))


def test_an_expected_type():
    assert check(parse(r"\x. x"), expected=Arrow(BOOL, BOOL)).main.type == Arrow(BOOL, BOOL)


def test_definitions_without_a_main():
    check_definitions(parse("def f x = x"))
    with pytest.raises(PcohError, match="compared"):
        check_definitions(parse("def f = succ = succ"))


@pytest.mark.parametrize(
    ("language", "text", "count"),
    [
        ("ppcf", "let f = if flip then succ else pred in f (f 5)", 1),
        ("ppcf", "def pick n = succ <+> pred def main = let f = pick 1 in f 2", 1),
        ("ppcf", r"let f = (let a = normal 0 1 in \x. a * x) in f 2", 1),
        ("ppcf", "let f = if 1 = 2 then succ else pred in f coin", 0),
        ("ppcf", "def add a b = a + b + coin def main = let f = add 1 in f 2", 0),
        ("ppcf", "let rec f x = x <+> f x in f 1", 0),
        ("cbv", "let f = if flip then succ else pred in f (f 5)", 0),
    ],
)
def test_the_note_on_a_function_chosen_at_random(language, text, count):
    found = notes(typed(text, language))
    assert len(found) == count
    assert all("again at each call" in note and ".cbv" in note for note in found)
