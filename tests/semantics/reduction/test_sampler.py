import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from pcoh.errors import PcohError
from pcoh.semantics.reduction import sampler
from pcoh.semantics.reduction.limit import prob
from pcoh.semantics.reduction.rules import Effect
from pcoh.semantics.reduction.sampler import Sampler, sample
from tests.semantics.reduction.programs import GEOMETRIC, typed
from tests.strategies import LANGUAGES, programs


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


class StepByStep(Sampler):
    shares = False

    def run(self, term):
        rules = self.rules
        node, context = rules.redex(term)
        for _ in range(self.steps):
            if node.is_value or node.label.form == "omega":
                break
            reduct = rules.contract(node)
            if isinstance(reduct, Effect):
                value = self.perform(reduct)
                reduct = rules.omega(node) if value is None else rules.resume(reduct, value)
            node, context = rules.redex(reduct, context)
        return node if node.is_value else "failed" if node.label.form == "omega" else "cut"


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data(), steps=st.integers(1, 40), remembered=st.sampled_from([30, 10**6]))
def test_remembered_steps_give_the_same_runs(language, data, steps, remembered):
    program = typed(data.draw(programs(language)), language)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampler, "LONGEST_STRETCH", 3)
        patch.setattr(sampler, "MOST_REMEMBERED", remembered)
        patch.setattr(sampler, "WORK_PER_STEP", 10**6)
        assert sample(program, 20, 1, steps) == StepByStep(program, 1, steps).sample(20)


def test_an_error_is_met_only_by_a_run_that_gets_there():
    program = typed("param p\nlet x = 1 + 1 in let y = x + 1 in flip(y * p)", p=1)
    assert sample(program, 3, steps=3).cut == 3
    with pytest.raises(PcohError, match="between 0 and 1"):
        sample(program, 3, steps=30)


def test_long_runs_through_the_same_terms_are_not_cut():
    text = "def down n = ifz n then 0 else down (n - 1)\ndef f n = ifz n then flip else (down 300; f (n - 1))\n"
    assert sample(typed(text + "def main = f 200", "cbv"), 20).cut == 0
