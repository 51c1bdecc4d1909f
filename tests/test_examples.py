from collections import Counter
from itertools import permutations
from math import factorial, prod
from pathlib import Path

from sympy import Rational, Symbol, harmonic, simplify

import pcoh

EXAMPLES = Path(__file__).parent.parent / "examples"


def lists(name):
    def items(point):
        return (point.arguments[0], *items(point.arguments[1])) if point.arguments else ()

    return {items(point): weight for point, weight in pcoh.denote(EXAMPLES / name).outcomes.items()}


def test_las_vegas_returns_each_right_index_equally_often():
    assert pcoh.denote(EXAMPLES / "las_vegas.ppcf").outcomes == dict.fromkeys((0, 2, 5), Rational(1, 3))


def test_fisher_yates_is_uniform():
    assert lists("shuffle.cbv") == dict.fromkeys(permutations(range(4)), Rational(1, 24))


def test_the_naive_shuffle_is_not():
    rare = {(0, 1, 2), (2, 0, 1), (2, 1, 0)}
    assert lists("naive_shuffle.cbv") == {p: Rational(4 if p in rare else 5, 27) for p in permutations(range(3))}


def test_quicksort_makes_the_textbook_number_of_comparisons():
    assert pcoh.denote(EXAMPLES / "quicksort.cbv").mean == 2 * 11 * harmonic(10) - 4 * 10


def test_a_sentence_weighs_the_sum_of_its_parses():
    words = Rational(3, 4) ** 3 * Rational(2, 3)
    assert pcoh.denote(EXAMPLES / "grammar.ppcf").mass == words * (Rational(1, 4) + Rational(1, 3))


def test_extracted_bits_are_fair_and_independent_for_every_bias():
    pairs = [(a, b) for a in (True, False) for b in (True, False)]
    assert pcoh.denote(EXAMPLES / "extractor.cbpv").outcomes == dict.fromkeys(pairs, Rational(1, 4))


def test_the_restaurant_is_exchangeable():
    seatings = lists("restaurant.cbv")
    assert len(seatings) == 15
    for seating, weight in seatings.items():
        assert weight == Rational(prod(factorial(size - 1) for size in Counter(seating).values()), 24)


def test_von_neumann_is_fair():
    assert pcoh.denote(EXAMPLES / "von_neumann.ppcf").outcomes == {True: Rational(1, 2), False: Rational(1, 2)}


def test_a_family_dies_out_surely_from_one_half_up():
    mass = pcoh.denote(EXAMPLES / "branching.ppcf").mass
    assert [mass.subs("p", Rational(n, 4)) for n in (1, 2, 3)] == [Rational(1, 3), 1, 1]


def test_the_geometric_distribution():
    assert simplify(pcoh.denote(EXAMPLES / "geometric.ppcf").generating_function - 1 / (2 - Symbol("z"))) == 0


def test_two_draws_is_a_power_series():
    t, f = Symbol("x_true"), Symbol("x_false")
    assert simplify(pcoh.denote(EXAMPLES / "two_draws.ppcf").closed_form[()] - 2 * t * f / (1 - t**2 - f**2)) == 0
