"""The weighted sampler."""

import numpy as np
import pytest

import pcoh
from pcoh.errors import PcohError
from tests.shell import answer


def test_one_seed_gives_the_same_runs():
    one, again, other = (pcoh.run("normal 0 1 + rand 3", 50, seed=seed).values for seed in (1, 1, -1))
    assert (one == again).all() and (one != other).all()


def test_runs_keep_their_own_values_when_they_part():
    text = r"let x = sample in let n = fix (\g. if sample < x then 0 else succ g) in (x, if x < 0.5 then 2 * x else x)"
    assert all(y == (2 * x if x < 0.5 else x) for x, y in pcoh.run(text, 300).values)


def test_scores_are_weights():
    runs = pcoh.run("let x = sample in assume (x > 0.5); score x; x", 200)
    assert np.allclose(runs.weights, runs.values) and runs.failed == 200 - len(runs.values) > 50


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ppcf", "let a = uniform 1 2 in norm (let x = sample in score (a * x); x + a)"),
        ("cbpv", "let a = uniform 1 2 in norm (let x = sample in let u = score (a * x) in return (x + a))"),
    ],
)
def test_norm_resamples(language, text):
    runs = pcoh.run(text, 4000, language=language)
    assert abs(runs.values.mean() - 13 / 6) < 0.03 and (runs.weights == 1).all()


def test_endless_runs_are_cut():
    runs = pcoh.run(r"if sample < 0.5 then 1.0 else fix (\l. sample + l)", 100, steps=200)
    assert runs.cut + len(runs.values) == 100 and 30 < runs.cut < 70


@pytest.mark.parametrize(
    ("text", "message"), [("log (normal 0 1)", "log"), ("let x = exp (1000 + sample) in x - x", "floating point")]
)
def test_errors(text, message):
    with pytest.raises(PcohError, match=message):
        pcoh.run(text)


def test_the_command_labels_estimates():
    found = answer("run", "-e", "let x = normal 0 1 in obs (normal x 1) 2; x", "-n", "20000")
    assert sum(found["counts"].values()) == 20000 and abs(found["estimates"]["mean"] - 1) < 0.05
