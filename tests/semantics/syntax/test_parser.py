import pickle
import re

import pytest

from pcoh.errors import PcohError
from pcoh.semantics.syntax import load, parse, show


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("λf^(ι → nat) x^ι. (f)((f)x)", r"\f: nat -> nat. \x: nat. f (f x)"),
        ("λx^{nat×bool⇒nat}. Ω", r"\x: nat * bool -> nat. omega"),
        ("fun (x y : bool) _ -> x", r"\x: bool. \y: bool. \_. x"),
        (r"\x -> x == 1 ∧ x <> 2 ∨ ¬(x ≤ 3)", r"\x. x = 1 && x != 2 || not (x <= 3)"),
        (r"\(a, b, c). a", r"\pair. let (a, rest) = pair in let (b, c) = rest in a"),
        ("(1, 2, 3)", "(1, (2, 3))"),
        ("a ⊕ b ⊕ c; d; e", "((a <+> b) <+> c); (d; e)"),
        ("a ⊕ b || c && d < e + f * -g h", "a <+> (b || (c && (d < (e + (f * (-(g h)))))))"),
        ("a − b - c // d % e", "(a - b) - ((c // d) % e)"),
        ("1 + if a then b else c; d", "1 + (if a then b else (c; d))"),
        ("if(a, b, z·z) + ifz (a, b, c)", "ifz(a, b, z. z) + (ifz a then b else c)"),
        ("if (a, b, c) = x then 1 else 2", "if ((a, b, c) = x) then 1 else 2"),
        ("f coin(r) coin (r)", "((f (coin r)) coin) r"),
        ("f Cons(a, b) g(a)", "((f (Cons (a, b))) g) a"),
        ("type t = leaf | node(t) def main = f node(leaf)", "type t = | leaf | node (t) def main = f (node leaf)"),
        ("flip 1/3", "flip(1/3)"),
        ("fix x: nat. x", r"fix \x: nat. x"),
        ("fix f x", "(fix f) x"),
        ("param p let rec f x = let y = x in y", r"param p let rec f = \x. let y = x in y in f"),
        ("case a of | A -> case b of B x y -> 1 | C -> 2", "case a of A -> (case b of B(x, y) -> 1 | C -> 2)"),
        ("1e-3 + 2.5E+1 + 1_000", "0.001 + 25.0 + 1000"),
        ("(* a (* b *) # *) 1 -- c\r+ 2 # d\u2028+ 3", "1 + 2 + 3"),
        ("\ufeffde\u0301\u00a0x’\u200bﬂip fl\u00adip", "dé x' flip flip"),
        ("force thunk return", "(force thunk) return"),
    ],
)
def test_notations(text, plain):
    assert parse(text) == parse(plain)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("⟨λx^(Fix α. 1 ⊕ α ⊗ U F α). M⟩V", r"(\x: (Fix α. unit + (α * (U (F α)))). M) V"),
        ("var t : U(nat ⊸ F nat) force t 1", "var t : U (nat -> F nat) (force t) 1"),
        ("return a + b ⊕ return thunk f x; F", "((return (a + b)) <+> (return (thunk (f x)))); F"),
    ],
)
def test_notations_of_call_by_push_value(text, plain):
    assert parse(text, language="cbpv") == parse(plain, language="cbpv")


# The place is marked with @.
@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("f @(coin\ndef g = (1)", "`)` is missing"),
        ("1 @)", "closes nothing"),
        ("@(* (* *) 1", "never closed"),
        ("let x = 1 @then 2", "expected `in`"),
        ("if a then b@ # c", "expected `else`"),
        ("let rec f x = x in let y = 2@", "expected `in`"),
        ("1 + let rec f x = x@", "expected `in`"),
        ("1 +@", "expected a term"),
        (r"\x: @. x", "expected a type"),
        ("let @in = 1 in 2", "keyword"),
        ("1 < 2 @< 3", "do not chain"),
        ("x@∈ y", "U+2208"),
        ("1 @\0", "U+0000"),
        (r"\(x, @x). 1", "twice"),
        (r"\_. @_", "not used"),
        ("case a of C(x, @C(y, z)) -> 1", "another `case`"),
    ],
)
def test_errors(text, mentions):
    with pytest.raises(PcohError, match=re.escape(mentions)) as caught:
        parse(text.replace("@", ""))
    assert caught.value.span.start == text.index("@")


def test_files(tmp_path):
    path = tmp_path / "a.CBV"
    path.write_bytes("\ufeff# é\r\n1\r\n".encode())
    assert load(path) == parse("1", language="cbv")
    path.write_bytes("1\n# é".encode("latin-1"))
    with pytest.raises(PcohError, match=r":2:3: this file is not UTF-8"):
        load(path)
    for unreadable in (tmp_path, tmp_path / "missing"):
        with pytest.raises(PcohError, match="cannot read"):
            load(unreadable)


def test_a_pickled_program_keeps_its_places():
    program = pickle.loads(pickle.dumps(parse("# a comment\n1 + 2", "sum.ppcf")))
    assert (show(program), program.main.span.place) == ("1 + 2", "sum.ppcf:2:1")
