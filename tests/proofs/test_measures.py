"""Equivalence and adequacy over the reals."""

import pytest
from flint import fmpq

import pcoh
from pcoh.algebra.numbers import overlap
from pcoh.api.subject import Subject
from pcoh.model.points import Interval
from pcoh.proofs.statistics import trial

LISTS = "type list = Nil | Cons(real, list) def main = "


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("max sample sample", "sqrt sample"),
        ("normal 0 1 + normal 1 1", "normal 1 (sqrt 2)"),
        ("min (exponential 1) (exponential 2)", "-log(sample) / 3"),
        ("normal 0 1", "let x = sample in let y = sample in sqrt(-2 * log(x)) * cos(2 * pi * y)"),
        ("norm (let x = beta 0.5 1.5 in score x; x)", "beta 1.5 1.5"),
        ("sample < sample", "flip"),
        ("param p def main = sample < p", "param p def main = flip(p)"),
    ],
)
def test_equal_measures(left, right):
    assert pcoh.equivalent(left, right).verdict == "equivalent"


@pytest.mark.parametrize(
    ("left", "right", "language"),
    [
        ("sample", "sample * sample", "ppcf"),
        ("sample", "score 2; sample", "cbv"),
        ("normal 0 1", "normal 0 1.000001", "cbpv"),
        ("normal 0 1", "let x = normal 0 1 in if x > 9 then x + 1 else x", "ppcf"),
        ("max sample 0.001", "sample", "ppcf"),
        ("pi", "22 / 7", "ppcf"),
        ("let x = sample in (x, x)", "(sample, sample)", "ppcf"),
        (LISTS + "Cons(sample, Nil)", LISTS + "Cons(2 * sample, Nil)", "ppcf"),
    ],
)
def test_a_context_separates(left, right, language):
    verdict = pcoh.equivalent(left, right, language=language).to_json()
    assert verdict["verdict"] == "distinguished"
    programs = (pcoh.in_context(verdict["context"], text, language=language) for text in (left, right))
    assert not overlap(*(pcoh.prob(program)[verdict["observe"]] for program in programs))


def test_equal_measures_without_closed_forms_are_unknown():
    left, right = "let x = sample in x + sin x", "let x = 1 - sample in x + sin x"
    assert pcoh.equivalent(left, right, budget=100_000).verdict == "unknown"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("sample * sample < 0.5", "equal"),
        ("max (0.1 + 0.2) sample", "consistent"),
        ("let x = normal 0 1 in obs (normal x 1) 1; (x, x > 0)", "consistent"),
    ],
)
def test_adequacy_is_labelled_statistical(text, verdict):
    found = pcoh.adequacy(text)
    assert found.verdict == verdict and "statistical" in str(found)
    assert found.to_json()["statistical"]["p_value"] > found.to_json()["statistical"]["significance"]


@pytest.mark.parametrize(("text", "measure"), [("sample", fmpq(1, 2)), ("let x = sample in score x; x", fmpq(1, 8))])
def test_the_trial_rejects_a_wrong_measure(text, measure):
    typed, half = Subject.of(text, None, None).typed, Interval(None, fmpq(1, 2))
    assert not trial(typed, {half: measure}).rejects
    assert trial(typed, {half: measure * fmpq(11, 10)}).rejects
