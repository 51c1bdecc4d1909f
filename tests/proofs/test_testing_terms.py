import math

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import pcoh
from pcoh.algebra.expansion import coefficient
from pcoh.algebra.rational import Symbol
from pcoh.model.points import Arrow, Multiset
from pcoh.semantics.checking import check
from pcoh.semantics.reduction.limit import prob
from tests.strategies import programs

# For each point: the product of the sizes of the multisets that T(a) plays, once for each element; and the integer.
POINTS = [
    ("ppcf", "bool -> bool", "[true] -> true", 1, 1),
    ("ppcf", "bool -> bool", "[true, false] -> false", 4, 1),
    ("ppcf", "bool -> bool", "[true, true] -> true", 4, 2),
    ("ppcf", "(bool -> bool) -> bool", "[[true] -> true] -> true", 1, 1),
    ("ppcf", "(bool -> bool) -> bool", "[[] -> true, [true] -> true] -> true", 4, 1),
    ("ppcf", "((bool -> bool) -> bool) -> bool", "[[[true] -> true] -> true] -> true", 1, 1),
    ("ppcf", "((bool -> bool) -> bool) -> bool", "[[[] -> true, [] -> true] -> true] -> true", 1, 1),
    ("cbv", "(bool -> bool) -> bool", "[[true -> true, true -> true] -> true]", 4, 2),
    ("cbpv", "U F bool -> F U F bool", "[true] -> [true, true]", 1, 1),
]
# Terms whose entries at those points are not 0.
USERS = {
    "bool -> bool": [r"\x. x", r"\x. x && x", r"\x. x && (x <+> not x)"],
    "(bool -> bool) -> bool": [r"\f. f flip", r"\f. f (f true)", r"\f. f true && f flip"],
    "((bool -> bool) -> bool) -> bool": [r"\h. h (\x. x)", r"\h. h (\x. flip)"],
    "U F bool -> F U F bool": [r"\t. let b = force t in return (thunk (let c = flip in return (b && c)))"],
}


def multilinear(source, point, language):
    test = pcoh.testing_terms(source, point, language=language).test
    series = prob(check(pcoh.in_context(test, source, language=language)))[()]
    return coefficient(series, {Symbol(each.name, "parameter"): 1 for each in test.parameters})


def entry(source, point, language):
    found = pcoh.denote(source, language=language)[point]
    return fmpq(found.p, found.q)


@pytest.mark.parametrize(("language", "type", "point", "scale", "integer"), POINTS)
def test_the_multilinear_coefficient_is_the_entry_times_an_integer(language, type, point, scale, integer):
    sources = [f"def main : {type} = {term}" for term in USERS[type]]
    entries = [entry(source, point, language) for source in sources]
    assert any(entries)
    assert [multilinear(source, point, language) * scale for source in sources] == [e * integer for e in entries]


def played(point, positive=False):
    """The multisets that T(a) plays, with repeats."""
    if isinstance(point, Arrow):
        return played(point.argument, not positive) + played(point.result, positive)
    if isinstance(point, Multiset):
        return [point] * positive + [inner for element in point for inner in played(element, positive)]
    return []


@settings(max_examples=25)
@given(st.sampled_from(sorted({(language, type) for language, type, *_ in POINTS})), st.data())
def test_the_integer_depends_on_the_point_alone(kind, data):
    language, type = kind
    term = programs(language, type, depth=3, recursion=False, finite=True, data=False)
    first = f"def main : {type} = {data.draw(st.sampled_from(USERS[type]))}"
    point = data.draw(st.sampled_from(list(pcoh.denote(first, language=language, budget=40_000).coefficients(6))))
    scale = math.prod(len(multiset) ** len(multiset) for multiset in played(point))
    integer = multilinear(first, point, language) * scale / entry(first, point, language)
    assert integer > 0 and integer.q == 1
    other = data.draw(term)
    assert multilinear(other, point, language) * scale == entry(other, point, language) * integer


@pytest.mark.parametrize(
    ("language", "source", "point"),
    [
        ("ppcf", r"\f: nat -> nat. f 0", "[[0, 1] -> 2, [] -> 1] -> 2"),
        ("ppcf", "type list = Nil | Cons(real, list)\n\\l: list. (l, ())", "[Cons(2, Nil)] -> (Cons(-1/2, Nil), ())"),
        ("ppcf", "var x : bool\n\\y: nat. x", "[true] -> [3, 3] -> false"),
        ("cbv", r"\f: nat -> nat. \b: bool. f 1", "[[1 -> 2] -> [true -> 2, false -> 0]]"),
        ("cbpv", r"\s: bool + U F nat. return (s, s)", "inr([1, 2]) -> (inl(true), inr([0]))"),
        ("cbpv", "type s = More(bool, U F s)\ndef main : F s = omega", "More(true, [More(false, [])])"),
    ],
)
def test_the_test_of_a_point_accepts_its_player(language, source, point):
    terms = pcoh.testing_terms(source, point, language=language)
    play, test = (pcoh.parse(str(program), language=language) for program in (terms.play, terms.test))
    whole = pcoh.in_context(test, play)
    assert pcoh.prob(whole, set={each.name: "1/2" for each in whole.parameters})[()] > 0


def test_a_point_of_another_type_is_refused():
    with pytest.raises(pcoh.PcohError, match="true"):
        pcoh.testing_terms(r"\x: nat. x", "[true] -> 0")
