"""Random pairs of programs, and a check of a witness that shares nothing with the search for it."""

import re

from hypothesis import strategies as st

import pcoh
from tests.strategies import LANGUAGES, programs

TYPES = (
    "bool -> bool",
    "nat -> nat",
    "unit -> bool -> unit",
    "(bool -> bool) -> bool",
    "(nat -> nat) -> nat -> nat",
    "(bool -> bool -> bool) -> bool -> bool",
    "((bool -> bool) -> bool) -> bool",
    "(((unit -> bool) -> bool) -> unit) -> unit",
)
PUSHED = (
    "U F bool -> F bool",
    "nat -> F nat",
    "F U F bool",
    "U (bool -> F U F bool) -> F U F bool",
    "U (U F bool -> F bool) -> U F bool -> F bool",
    "U (U (nat -> F nat) -> F nat) -> F nat",
    "bool + U F unit -> F (bool * U F unit)",
)
CHANGES = {"true": "false", "false": "true", "&&": "||", "||": "&&", "1/2": "1/3", "3/4": "1/2", "succ": "pred"}
CHANGES |= {" < ": " <= ", " = 0": " = 1", " + ": " * ", "(not ": "(", " != ": " = ", " 2)": " 1)", " 0)": " 2)"}


def types(language, finite=False):
    return [type for type in (PUSHED if language == "cbpv" else TYPES) if not (finite and "nat" in type)]


@st.composite
def pairs(draw, *, recursion=False, finite=False, depth=3):
    """A language, a type, and two programs: unrelated ones, or one and the same with a token changed."""
    language = draw(st.sampled_from(LANGUAGES))
    type = draw(st.sampled_from(types(language, finite)))
    program = programs(language, type, depth=depth, recursion=recursion, finite=finite, data=False)
    left = draw(program)
    places = [
        found
        for found in re.finditer("|".join(map(re.escape, CHANGES)), left)
        if found[0] != " + " or "bool +" not in left
    ]
    if not places or not draw(st.integers(0, 3)):
        return language, type, left, draw(program)
    place = draw(st.sampled_from(places))
    return language, type, left, left[: place.start()] + CHANGES[place[0]] + left[place.end() :]


def assert_separates(verdict, left, right, language="ppcf"):
    found = []
    for source in left, right:
        program = pcoh.in_context(verdict.context, source, language=language)
        values = {each.name: verdict.set[each.name] for each in program.parameters}
        found.append(pcoh.prob(program, set=values)[verdict.observe])
    assert found[0] != found[1]
    assert tuple(found) == verdict.probabilities
