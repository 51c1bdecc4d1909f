"""Reordered programs against the same programs in their written order."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational

import pcoh
from benchmarks.networks import SHAPES, chain, tree, written
from pcoh.algebra.numbers import overlap
from pcoh.api.subject import Subject
from pcoh.semantics.compiler import reordering, width
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.reordering import nesting, opening
from tests.semantics.compiler.test_compiler import table_of
from tests.strategies import LANGUAGES, programs

NETWORK = Path(__file__).parents[3] / "benchmarks/workloads/network.ppcf"
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)


@contextmanager
def reordered(always, order=0):
    """Every program is reordered, opened and nested as far as it can be; or none is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(width.Width, "wide", lambda self: list(self.states) if always else [])
        patch.setattr(reordering, "GAIN", 1e-99)
        patch.setattr(reordering, "ORDERS", reordering.ORDERS[order : order + 1])
        patch.setattr(nesting, "FREE_BITS", 0)
        patch.setattr(opening, "LARGEST_CLOSED", 1)
        yield


def outcomes(text, always, order=0, language="ppcf"):
    with reordered(always, order):
        try:
            return dict(pcoh.denote(text, language=language).outcomes)
        except pcoh.PcohError:
            return "error"


PRELUDE = """
def noisy c = if c then flip(2/3) else flip(1/5)
def retry c = if flip then c else if flip(1/3) then retry (not c) else retry c
def checked k = assume (k < 3); k
def stuck k = if k = 3 then stuck k else k
"""
LINES = [
    "let {B} = flip(1/3) in",
    "let {N} = rand 4 in",
    "let {N} = rand {n} in",
    "let {B} = noisy {b} in",
    "let {B} = retry {b} in",
    "let {N} = checked {n} in",
    "let {N} = stuck {n} in",
    "let {B} = flip({n} / 2) in",
    "let {B} = flip(if {b} then 1/4 else 2/3) in",
    "let {B} = {b} && noisy {c} || {n} = {m} in",
    "let {N} = ({n} + {m}) % 4 in",
    "let {N} = {n} // {m} in",
    "let {N} = (if {b} then (assume {c}; coin) else if {c} then {n} else rand 2) in",
    "let ({B}, {N}) = (if {b} then (flip, {n}) else ({c}, coin)) in",
    "let {B} = (\\f. f {b} || f {c}) (\\x. x && flip && {n} < 2) in",
    "assume ({n} < 3);",
    "assume ({b} || {c});",
    "score({n} + 1/2);",
    "if {n} = 3 then omega else",
]


@st.composite
def sequences(draw):
    tests, numbers, lines = ["true"], ["2"], []

    def fill(line):
        old = {
            key: draw(st.sampled_from(names[::-1]))
            for key, names in zip("bcnm", [tests, tests, numbers, numbers], strict=True)
        }
        new = {"B": f"b{len(lines)}", "N": f"n{len(lines)}"}
        tests.extend([new["B"]] * ("{B}" in line))
        numbers.extend([new["N"]] * ("{N}" in line))
        return line.format(**old, **new)

    for line in [*LINES[:2] * 2, *draw(st.lists(st.sampled_from(LINES), min_size=4, max_size=12))]:
        lines.append(fill(line))
    return PRELUDE + "def main =\n" + "\n".join(lines) + fill(" ({b} && {c}, {n} + {m})")


@settings(max_examples=100)
@given(sequences(), st.sampled_from([0, 1]), st.sampled_from(["ppcf", "cbv"]))
def test_a_sequence_keeps_its_meaning_and_its_errors(text, order, language):
    assert outcomes(text, True, order, language) == outcomes(text, False, language=language)


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_any_program_keeps_its_meaning(language, data):
    text = data.draw(programs(language))
    results = []
    for always in True, False:
        with reordered(always):
            results.append(pcoh.denote(text, language=language, budget=5000))
            points = {point for result in results for point in result.outcomes}
    one, other = results
    assert all(overlap(one._at(point), other._at(point)) for point in points)
    assert overlap(one._mass, other._mass)


@each_shape
def test_each_shape_keeps_its_meaning(shape):
    text = written(*shape(4), seed=0)
    assert outcomes(text, True, 0) == outcomes(text, True, 1) == outcomes(text, False) != "error"


@each_shape
@pytest.mark.parametrize("seed", [None, 1])
def test_a_narrow_graph_has_a_few_states_for_each_statement(shape, seed):
    assert table_of(written(*shape(32), seed), states=32 * 150)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_network_in_each_language(language):
    text = NETWORK.read_text()
    program = pcoh.translate(text) if language == "cbpv" else pcoh.parse(text, language=language)
    assert str(pcoh.denote(program, normalize=True, budget=5000)[True]) in text


def test_biases_that_are_computed_and_draws_that_loop_are_no_obstacle():
    causes = "".join(f"let c{i} = retry true in " for i in range(30))
    effects = "".join(f"let e{i} = flip(1 - leak c{i} * leak c{i + 1}) in " for i in range(29))
    observed = "".join(f"assume e{i}; " for i in range(29))
    assert table_of(f"{PRELUDE} def leak c = if c then 1/5 else 9/10\ndef main = {causes}{effects}{observed}c0")


def test_a_wide_program_keeps_its_guards():
    network = written(*chain(20)[:2], "")
    guarded = "let k = rand 6 in {} assume (k <= 3); let b = flip(k / 3) in b"
    assert pcoh.denote(guarded.format(network), normalize=True, budget=5000)[True] == Rational(1, 2)
    with pytest.raises(pcoh.PcohError, match="between 0 and 1"):
        pcoh.denote(f"let k = rand 6 in let b = flip(k / 3) in {network} assume (k <= 3); b", budget=5000)


def test_a_computation_without_end_stays_behind_its_guard():
    endless = "def grow n = if n = 1 then true else if flip then grow (n * n) else grow (n + 1)\n"
    text = f"{endless}def main = let k = rand 3 in {written(*chain(20)[:2], '')} assume (k = 1); let b = grow k in b"
    assert table_of(text)


def test_a_program_that_no_order_narrows_is_left_alone():
    draws = "".join(f"let c{i} = flip in " for i in range(18))
    text = draws + "".join(f"assume (c{i} || c{j}); " for i in range(18) for j in range(i)) + "c0"
    main = flatten(Subject.of(text, None, None).core)
    assert [statement.variable.name for statement in main.body.statements[:18]] == [f"c{i}" for i in range(18)]


def test_the_other_engines_take_a_reordered_program():
    network = written(*tree(16)[:2], "")
    posterior = pcoh.denote(network + "t1", normalize=True)[True]
    counted = pcoh.denote(f"def g = if flip then 0 else 1 + g\ndef main = let n = g in {network} if t1 then n else 0")
    assert counted.mean == posterior
    function = pcoh.denote(f"\\x. {network} t1 && x")
    assert function["[true] -> true"] == pcoh.denote(network + "t1")[True]
    assert (
        pcoh.equivalent(f"\\x. {network} t1 && x", f"\\x. {network} if not t1 then false else x").verdict
        == "equivalent"
    )
    assert str(pcoh.denote(network + "t1")[True]) in str(pcoh.equations(network + "t1"))
