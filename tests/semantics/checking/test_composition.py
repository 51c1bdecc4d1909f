import pickle

import pytest

from pcoh.errors import PcohError
from pcoh.semantics.checking import check
from pcoh.semantics.checking.composition import abstract, apply_context, merge
from pcoh.semantics.syntax import parse, show, show_type
from tests.semantics.checking.typing_rules import verify


def type_of(program):
    typed = check(program)
    verify(typed)
    assert check(pickle.loads(pickle.dumps(program))).main.type == typed.main.type
    return show_type(typed.main.type)


def test_a_context_and_a_program_keep_their_own_names():
    context = parse(r"def d = true def coin = () def main = \m. (d, succ (snd m)) def snd p = let (a, b) = p in b")
    program = parse("def d = 0.5 def succ = () def main = (d, coin)")
    assert type_of(apply_context(context, program)) == "bool * nat"


def test_a_context_takes_a_thunk_in_call_by_push_value():
    context, program = parse(r"\t. force t 1", language="cbpv"), parse("var n : nat return (n = 0)", language="cbpv")
    assert type_of(apply_context(context, program)) == "F bool"


def test_a_context_shares_types_and_parameters():
    program = parse("param p type t = A | B def main = if flip(p) then A else B")
    applied = apply_context(parse(r"param p, q \m. m = A && flip(p * q)"), program)
    assert (type_of(applied), set(check(applied).parameters)) == ("bool", {"p", "q"})


def test_a_parameter_does_not_capture_a_built_in():
    with pytest.raises(PcohError, match="`beta` is a built-in"):
        apply_context(parse(r"\m. beta"), parse("param beta flip(beta)"))


def test_variables_become_leading_arguments_in_order():
    closed = abstract(parse(r"var x : bool var y : real def d = x def main = \x: unit. (d, x, y)"))
    assert (closed.variables, type_of(closed)) == ((), "bool -> real -> unit -> bool * unit * real")


def test_later_cells_win():
    first = merge(parse("def a = 1 def b = a def main = b"), parse("param p"))
    assert first.main is None
    assert show(merge(first, parse("def a = 2 def p = 3"))) == "def b = a\ndef a = 2\ndef p = 3"
    assert type_of(merge(merge(first, parse("def a = true")), parse("b"))) == "bool"


def test_languages_do_not_mix():
    with pytest.raises(PcohError, match="cbv"):
        merge(parse("1"), parse("1", language="cbv"))
