import pytest

from pcoh.errors import PcohError
from pcoh.proofs.laws import check_laws, coalgebra_laws
from pcoh.semantics.checking import check
from pcoh.semantics.spaces import coalgebra_of, space_of
from pcoh.semantics.syntax import parse
from pcoh.semantics.syntax.types import NAT, Data

FOREST = {"tree": {"Node": (NAT, Data("forest"))}, "forest": {"Nil": (), "Cons": (Data("tree"), Data("forest"))}}


def read_type(text, language):
    return check(parse(f"def main : {text} = omega", language=language)).main.type


@pytest.mark.parametrize(
    ("language", "type", "inside", "outside"),
    [
        ("ppcf", "(nat -> nat) -> nat -> nat", "[[0] -> 1, [1] -> 2] -> [0] -> 2", "[0 -> 1] -> [0] -> 2"),
        ("ppcf", "nat * bool", "(1, true)", "(true, 1)"),
        ("ppcf", "real", "-oo..1/2", "true"),
        ("cbv", "nat -> bool", "[0 -> true, 0 -> false]", "[0] -> true"),
        ("cbpv", "U F bool -> F (nat + unit)", "[true, true] -> inr ()", "true -> inr ()"),
        ("cbpv", "F (Fix a. bool * U F a)", "(true, [(false, [])])", "(true, (false, []))"),
    ],
)
def test_the_points_of_a_type(language, type, inside, outside):
    web = space_of(read_type(type, language), language).web
    assert inside in web and outside not in web


def test_mutually_recursive_data():
    trees = space_of(Data("tree"), datatypes=FOREST)
    assert str(trees.bang) == "!tree"
    assert list(map(str, trees.web.up_to(3))) == [
        "Node(0, Nil)",
        "Node(1, Nil)",
        "Node(0, Cons(Node(0, Nil), Nil))",
        "Node(2, Nil)",
    ]
    assert check_laws(coalgebra_laws(coalgebra_of(Data("tree"), datatypes=FOREST)), 5)


def test_a_function_is_a_value_by_value_only():
    assert check_laws(coalgebra_laws(coalgebra_of(read_type("bool -> unit", "cbv"), "cbv")), 3)
    for language, type in ("ppcf", "bool -> unit"), ("cbpv", "F bool"):
        with pytest.raises(PcohError):
            coalgebra_of(read_type(type, language), language)
