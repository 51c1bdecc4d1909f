"""⟦M⟧ = Σ Prob(M, N)·⟦N⟧ holds, and its check can fail."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pcoh
from pcoh.semantics.compiler.lower import ByName
from tests.shell import answer, command
from tests.strategies import LANGUAGES, programs

HIGHER = {
    "ppcf": ["bool -> bool", "nat -> bool -> nat", "(bool -> bool) -> bool"],
    "cbv": ["bool -> bool", "(bool -> unit) -> bool"],
    "cbpv": ["bool -> F bool", "U (F bool) -> F bool", "F (U (F bool))", "U (bool -> F unit) -> F bool"],
}


def check_a_run(text, language, data):
    """Most first steps only unfold a definition or an annotation, so later terms of a run are checked too."""
    term = pcoh.parse(text, language=language)
    for _ in range(3):
        assert pcoh.invariance(term, entries=4, budget=20_000).verdict != "violated"
        term, _ = data.draw(st.sampled_from(pcoh.step(term)))


@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=10)
@given(data=st.data())
def test_random_terms_of_ground_type(language, data):
    check_a_run(data.draw(programs(language)), language, data)


@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=8)
@given(data=st.data())
def test_random_terms_of_higher_type(language, data):
    type = data.draw(st.sampled_from(HIGHER[language]))
    check_a_run(data.draw(programs(language, type, depth=3)), language, data)


@pytest.mark.parametrize(
    ("text", "language", "method"),
    [
        ("let x = coin in x + x", "ppcf", "distributions"),
        ("if flip then 1/2 else 1/3", "ppcf", "distributions"),
        ("param p\nif flip(p) then rand 3 else omega", "cbv", "distributions"),
        (r"fix (\t. if flip then () else (t; t; t))", "ppcf", "distributions"),
        (r"fix (\f x. if x then (if x then f x else ()) else (if x then () else f x))", "ppcf", "closed forms"),
        (r"(\x. x = 0) <+> (\y. y < 3)", "ppcf", "closed forms"),
        (r"(\(x: nat) (y: nat). x = 0) <+> (\y x. x = 2)", "ppcf", "closed forms"),
        ("var x : bool\nif flip(1/3) then x && x else not x", "ppcf", "closed forms"),
        ("var x : bool\nlet b = flip in return (b = x)", "cbpv", "closed forms"),
    ],
)
def test_whole_answers_are_compared_where_there_are_any(text, language, method):
    result = pcoh.invariance(text, language=language)
    assert (result.verdict, result.method, result.size) == ("equal", method, None)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_a_check_of_entries_says_that_it_is_bounded():
    text = r"(\f. f true && f false) <+> (\f. f flip)"
    result = pcoh.invariance(text, entries=5)
    assert (result.verdict, result.method) == ("consistent", "entries")
    assert "a bounded check" in str(result)
    assert f"up to size {result.size}" in str(result)
    with pytest.raises(pcoh.PcohError, match="neither proved nor refuted"):
        bool(result)
    half = {"exact": "1/2"}
    assert answer("invariance", "-e", text)["outcomes"]["[[] -> false] -> false"] == {
        "term": {"exact": "1"},
        "reducts": {"exact": "1"},
    }
    assert [reduct["probability"] for reduct in answer("invariance", "-e", text)["reducts"]] == [half, half]


@pytest.mark.parametrize(
    ("text", "method"),
    [
        ("let x = coin in x + x", "distributions"),
        ("let b = flip in if b && b then sample else 1 + sample", "distributions"),
        (r"let b = flip in \x: real. if b && b then x else x + x", "entries"),
        (r"let x = flip in \y. x && x && y", "closed forms"),
        (r"let x = flip in \f. f (x && x) && true", "entries"),
    ],
)
def test_a_compiler_that_takes_let_for_substitution_is_caught(monkeypatch, text, method):
    assert pcoh.invariance(text, entries=8).verdict != "violated"
    monkeypatch.setattr(ByName, "is_named", lambda self, bound: True)
    result = pcoh.invariance(text, entries=8)
    assert (result.verdict, result.method) == ("violated", method)
    assert command("invariance", "--entries", 8, "-e", text).status == 1


@pytest.mark.parametrize(
    ("words", "reason"), [(["-e", "rand 5000"], "more than 1,000 results"), (["-e", "0", "--entries", 0], "at least 1")]
)
def test_refusals(words, reason):
    done = command("invariance", *words)
    assert done.status == 2
    assert reason in done.err
