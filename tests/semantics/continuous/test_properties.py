"""Exact values, enclosures and samples agree on random programs; and coins can be written with `sample`."""

import re

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import pcoh
from pcoh.algebra.budget import Budget
from pcoh.algebra.integration.integrals import Integrator
from pcoh.algebra.numbers import Bounds, enclosure, equal, overlap
from pcoh.api.subject import Subject
from pcoh.model.points import Interval
from pcoh.semantics.continuous.coins import with_coins
from pcoh.semantics.continuous.compiled import Compiled
from pcoh.semantics.continuous.measure import Measure
from pcoh.semantics.continuous.reduced import Reduced
from pcoh.semantics.meaning.methods import ground_meaning
from tests.semantics.continuous.programs import program
from tests.strategies import LANGUAGES, programs

WINDOW, RUNS = Interval(fmpq(-3, 10), fmpq(7, 11)), 40_000


class Subdividing(Integrator):
    def reduced(self, function, kept=frozenset(), signed=False):
        return function


@pytest.mark.parametrize("seed", range(1, 21))
def test_exact_values_enclosures_and_samples_agree(seed):
    subject, budget, small = Subject.of(program(seed), None, None), Budget(60_000, 6), Budget(8000, 4)
    measures = (
        Measure(Compiled(subject.core), budget),
        Measure(Reduced(subject.typed), budget),
        Measure(Compiled(subject.core), small, integrator=Subdividing(small)),
    )
    runs = pcoh.run(subject.program, RUNS)
    values, weights = runs.values, runs.weights
    terms = weights * ((values >= -3 / 10) & (values <= 7 / 11)), weights, weights * values
    answers = zip(*((m.at(WINDOW), m.mass, m.moment(1)) for m in measures), strict=True)
    for (best, *others), term in zip(answers, terms, strict=True):
        assert all(overlap(best, other) for other in others)
        mean, slack = term.sum() / RUNS, 5 * np.sqrt((term**2).sum()) / RUNS + 1e-4
        assert overlap(enclosure(best, 10), Bounds(*(fmpq(*(mean + s).as_integer_ratio()) for s in (-slack, slack))))


def sampled(text, language):
    """Each `flip(r)` as a comparison of `sample` with r."""
    result = "return " * (language == "cbpv")
    text = re.sub(r"\bflip\b(?!\()", "flip(1/2)", text)
    return re.sub(r"\bflip\(([\d./ ]+)\)", rf"(let drawn = sample in {result}(drawn < \1))", text)


@settings(max_examples=15)
@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_coins_can_be_written_with_sample(language, data):
    text = data.draw(programs(language, depth=3).filter(lambda text: "flip" in text))
    budget = Budget(20_000)
    plain, written = (Subject.of(source, language, None).core for source in (text, sampled(text, language)))
    wanted = ground_meaning(plain, budget)
    assert not with_coins(written).is_continuous
    for found in ground_meaning(written, budget), Measure(Compiled(written), budget):
        agree = equal if found.distribution.complete and wanted.distribution.complete else overlap
        assert agree(found.mass, wanted.mass)
        for point in [*found.distribution.outcomes, *wanted.distribution.outcomes][:20]:
            assert agree(found.at(point), wanted.at(point))


def test_one_sample_against_several_levels_and_a_parameter():
    text = "param p def main = let u = sample in if u < p / 2 then 0 else if p <= u && u < 7 then 2 else 1"
    assert [str(weight) for weight in pcoh.denote(text).outcomes.values()] == ["p/2", "p/2", "1 - p"]
