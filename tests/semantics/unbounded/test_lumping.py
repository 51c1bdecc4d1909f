"""Equations whose symmetric unknowns are merged, against the same equations as they are."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, Symbol

import pcoh
from benchmarks.suite import WORKLOADS
from pcoh.semantics.unbounded import counting


def statistics(text, fewest):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "_FEWEST_LUMPED", fewest)
        found = pcoh.denote(text)
        return found.mass, found.mean, found.variance, found[7]


@settings(max_examples=15)
@given(
    st.integers(2, 6), st.integers(1, 3), st.sampled_from(["1/2", "1/3"]), st.sampled_from(["1", "1 + i % 2", "coin"])
)
def test_a_walk_round_a_ring_keeps_its_statistics(half, step, bias, cost):
    size = 2 * half
    text = (
        f"def walk at = let i = at in if i = 0 then 0 else assume flip(9/10); {cost} +\n"
        f"  walk ((if flip({bias}) then i + 1 else i + {size - 1}) % {size})\ndef main = walk {step}"
    )
    assert statistics(text, 0) == statistics(text, math.inf)


def test_a_symmetric_protocol_has_few_unknowns():
    [text] = WORKLOADS["herman"].files(5).values()
    assert statistics(text, 0) == statistics(text, math.inf)
    [text] = WORKLOADS["herman"].files(7).values()
    found, z = pcoh.denote(text), Symbol("z")
    assert len(found._meaning.counting.equations) < 40
    assert found.generating_function.diff(z).subs(z, 1) == found.mean == Rational(130472, 23751)
