"""What a derivation says is true of its program."""

import pickle

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import pcoh
from pcoh.api.subject import Subject
from pcoh.proofs.derivation.runs import Runs
from pcoh.semantics.meaning.equations import Calls
from tests.shell import answer, command
from tests.strategies import LANGUAGES, programs

LAS_VEGAS = r"""
def f k = if k = 0 || k = 2 || k = 5 then 0 else 1
def main = fix (\lv. let k = rand 6 in ifz f k then k else lv)
"""
GEOMETRIC = r"fix (\g. ifz coin then 0 else succ g)"
THINNING = """
def g = ifz coin then 0 else succ g
def heads n = ifz n then 0 else coin + heads (n - 1)
def main = let n = g in heads n
"""
RUIN = """
def play n = if n = 0 then false else if n = 50 then true else if flip then play (n + 1) else play (n - 1)
def main = play 25
"""


def said(text, **options):
    return " ".join(str(pcoh.explain(text, budget=20_000, **options)).split())


@pytest.mark.parametrize(
    ("text", "language", "present", "absent"),
    [
        (
            LAS_VEGAS,
            "ppcf",
            [
                "⟦lv⟧[2] = 1/6 + 1/2·⟦lv⟧[2]",
                "rand 6 gives 1, 3 or 4, then lv returns 2",
                "α = 1/2, β = 1/6",
                "By adequacy",
                "Prob∞(M, 5) = 1/3",
                "returns with probability 1",
            ],
            ["Jacobian", "Abridged", "(flip)"],
        ),
        (
            r"fix (\t. if flip(1/3) then () else (t; t))",
            "ppcf",
            ["solutions: 1/2, 1 ", "F'(X) = 2/3 < 1", "it does not return: 1/2"],
            ["probability 1", "critical"],
        ),
        (r"fix (\t. if flip then () else (t; t))", "ppcf", ["F'(X) = 1 critical"], []),
        (
            "def a = if flip(1/4) then () else (b; b)\ndef b = if flip(1/4) then () else (a; a)\ndef main = a",
            "ppcf",
            ["(1/3, 1/3), (1, 1)", "J·v = (1/2, 1/2) ≤ v"],
            [],
        ),
        ("param p\n" + r"fix (\t. if flip(p) then () else (t; t))", "ppcf", ["branch can change", "0 < p < 1"], []),
        (RUIN, "ppcf", ["Abridged: the first 8 of 98 equations", "49 unknowns", "spectral radius of A"], []),
        ("coin(1/3) <+> 2", "cbv", ["⊕ takes its left side, then coin(1/3) gives 0", "substitution"], ["fixpoint is"]),
        (r"\b. if b then coin else 2", "cbv", ["calling that function", "x gives true, then coin gives 1"], []),
        ("let b = flip in return (not b)", "cbpv", ["flip gives false", "Prob∞(M, true) = 1/2"], []),
        (r"fix (\f y. if y then f y else ())", "ppcf", ["⟦f y⟧[()] = y_false + y_true·⟦f y⟧[()]", "y gives true"], []),
        (r"\n. n < 2", "ppcf", ["n_ge2 the weight with which n gives a number ≥ 2"], []),
        (r"fix (\t. if flip then () else (score 2; t))", "ppcf", ["grow to ∞", "total weight"], ["probability"]),
        ("if flip then 1/2 else 1/3", "ppcf", ["Prob∞(M, 1/3) = 1/2"], []),
        ("sample < 1/3", "ppcf", ["becomes an integral", "true: 1/3"], ["The unknowns"]),
        ("def c n = if n = 9999 then 0 else c (n + 1) <+> 0 * c (n + 2)\ndef main = c 0", "ppcf", ["⟦c 1⟧ = "], []),
        (THINNING, "ppcf", ["only a part"], []),
        ("omega", "ppcf", ["probability 0"], ["The equations"]),
        (
            GEOMETRIC,
            "ppcf",
            ["⟦g⟧[1] = 1/2·⟦g⟧[0] + …", "⟦g⟧ = 1/2·e(0) + 1/2·⟦let v = g in …⟧", "only a part", "By adequacy"],
            ["one solution"],
        ),
        (r"\f. f (f true) && true", "ppcf", ["not a function from ground arguments", "By adequacy"], []),
    ],
)
def test_what_is_said(text, language, present, absent):
    words = said(text, language=language)
    assert [phrase for phrase in present if phrase not in words] == []
    assert [phrase for phrase in absent if phrase in words] == []


@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=15)
@given(data=st.data())
def test_the_runs_add_up_to_the_equations_and_the_conclusion_is_the_denotation(language, data):
    text = data.draw(programs(language))
    subject = Subject.of(text, language, None, 20_000)
    calls = Calls(subject.core, subject.budget, traced=True)
    if not (found := calls.first_equations()).is_whole:
        reject()
    runs = Runs(calls, found)
    for unknown, monomials in enumerate(found.system.equations):
        if (behind := runs.of(unknown)) is not None:
            totals = {factors: sum(run.weight for run in group) for factors, group in behind.items()}
            assert totals == {factors: weight for weight, factors in monomials}
    words = said(text, language=language)
    for row in pcoh.denote(text, language=language).report().rows[:12]:
        assert f"Prob∞(M, {row.label}) " in words
        assert "Algebraic" in repr(row.number) or f"Prob∞(M, {row.label}) = {row.number}" in words


def test_every_form_of_output():
    text = "def a_b = if flip then () else a_b\ndef main = a_b"
    result = pickle.loads(pickle.dumps(pcoh.explain(text)))
    assert command("explain", "-e", text).out == f"{result}\n" == f"{result!r}\n"
    assert r"\noindent\(\textbf{4. Conclusion}\)\par" in command("explain", "-e", text, "--latex").out
    assert result.latex().isascii()
    assert r"a\_b" in result.latex()
    assert "α &lt; 1" in result._repr_html_()
    titles = [section["title"] for section in answer("explain", "-e", text)["sections"]]
    assert titles == ["The unknowns", "The equations", "The least solution", "Conclusion"]


def test_infinitely_many_equations_are_shown_as_a_part():
    part = pcoh.equations(GEOMETRIC, budget=20_000)
    assert not part.complete
    assert not part.to_json()["complete"]
    assert "⟦g⟧[0] = 1/2 + …" in str(part)
    with pytest.raises(pcoh.PcohError, match="only a part"):
        part.to_sympy()


def test_a_finished_call_in_a_part_has_its_whole_equation():
    text = r"def c = if flip then 0 else c" + "\n" + r"def main = c + fix (\g. ifz coin then 0 else succ g)"
    assert "⟦c⟧[0] = 1/2 + 1/2·⟦c⟧[0]\n" in str(pcoh.equations(text, budget=400))
