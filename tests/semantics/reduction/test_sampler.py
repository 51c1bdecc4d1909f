import pytest
from flint import fmpq

from pcoh.errors import PcohError
from pcoh.semantics.reduction.limit import prob
from pcoh.semantics.reduction.sampler import Sampler, sample
from tests.semantics.reduction.programs import GEOMETRIC, typed


def test_the_seed_fixes_the_runs():
    program = typed(GEOMETRIC)
    assert sample(program, 100, seed=3) == sample(program, 100, seed=3) != sample(program, 100, seed=4)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ppcf", r"(\x. x + x) (coin(1/5) ⊕ rand 3)"),
        ("cbv", r"(\x. assume (x < 2); x + x) (rand 3)"),
        ("cbpv", "let b = flip(0.9) in let n = rand 2 in return (b, n)"),
    ],
)
def test_frequencies_agree_with_the_probabilities(language, text):
    program, runs = typed(text, language), 2000
    found, exact = sample(program, runs), prob(program)
    assert found.counts.keys() == exact.outcomes.keys() and not found.cut
    for count, p in [
        *((found.counts[point], p) for point, p in exact.outcomes.items()),
        (found.failed, 1 - exact.mass),
    ]:
        assert (count - runs * p) ** 2 <= 16 * runs * p * (1 - p)


@pytest.mark.parametrize("endless", [r"fix (\x. succ x)", r"fix (\f n. let k = n in f (k * k + 2)) 2"])
def test_runs_are_cut_or_fail(endless):
    found = sample(typed(f"({endless}) ⊕ (omega ⊕ 1)"), 40, steps=500)
    assert found.cut > found.failed > 0 and found.cut + found.failed + found.counts[1] == 40


def test_a_huge_rand_is_one_draw():
    assert min(sample(typed(f"rand {10**40}"), 5).counts) > 10**30


def test_scores_weigh_a_run():
    found = sample(typed("if flip then (score 3; score 0.5; 1) else (score 0; 2)"), 50)
    assert found.weights == {1: fmpq(3, 2) * found.counts[1]} and found.failed == 50 - found.counts[1]


def test_parameters_need_values():
    with pytest.raises(PcohError, match="--set"):
        sample(typed("param p\nflip(p)"), 1)
    assert sample(typed("param p\nflip(p)", p=1), 5).counts == {True: 5}


def test_a_subclass_interprets_other_effects():
    class Midpoint(Sampler):
        def perform(self, effect):
            known = {"sample": lambda: 0.5, "add": lambda a, b: a + b, "equal": lambda a, b: a == b}
            return known[effect.name](*effect.arguments)

    assert Midpoint(typed("(sample + sample, (1, sample) = (1, sample))")).sample(2).counts == {(1.0, True): 2}
