import json
import pickle
import tomllib
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import pcoh
from pcoh.semantics.syntax import show_type
from pcoh.semantics.syntax.types import Arrow, F, U
from tests.proofs.equivalence_pairs import assert_separates, pairs, types
from tests.strategies import LANGUAGES, programs, read_type, terms

FILES = [Path(__file__).parents[1] / "cases" / name for name in ("equivalence.toml", "data.toml")]
FILES.append(Path(__file__).with_name("equivalence.toml"))
CASES = {
    name: case
    for file in FILES
    for name, case in tomllib.loads(file.read_text(encoding="utf-8")).items()
    if "verdict" in case
}


@pytest.mark.parametrize("name", CASES)
def test_pairs(name):
    case = CASES[name]
    left, right, language = case["left"], case["right"], case.get("language", "ppcf")
    budget = 100_000 if case["verdict"] == "unknown" else 450_000
    verdict = pcoh.equivalent(left, right, language=language, budget=budget)
    assert verdict.verdict in case["verdict"]
    if verdict.verdict == "distinguished":
        assert verdict.context == case.get("context", verdict.context)
        assert verdict.coefficients[0] != verdict.coefficients[1]
        assert_separates(verdict, left, right, language)


@given(pairs(finite=True))
def test_terms_without_recursion_over_finite_types_are_decided(pair):
    language, _, left, right = pair
    verdict = pcoh.equivalent(left, right, language=language)
    assert verdict.verdict != "unknown"
    if not verdict:
        assert_separates(verdict, left, right, language)
        entries = tuple(pcoh.denote(side, language=language)[verdict.point] for side in (left, right))
        assert entries == verdict.coefficients


@settings(max_examples=25)
@given(pairs(recursion=True, depth=2), st.data())
def test_equivalent_terms_agree_in_random_contexts_and_the_others_do_not_in_theirs(pair, data):
    language, type, left, right = pair
    verdict = pcoh.equivalent(left, right, language=language, budget=100_000)
    if verdict.verdict == "distinguished":
        assert_separates(verdict, left, right, language)
    if verdict.verdict == "equivalent":
        hole, result = read_type(type), read_type("bool")
        whole = Arrow(U(hole), F(result)) if language == "cbpv" else Arrow(hole, result)
        context = data.draw(programs(language, show_type(whole), recursion=False, data=False))
        a, b = (pcoh.prob(pcoh.in_context(context, side, language=language), budget=20_000) for side in (left, right))
        assert all(a[x] == b[x] for x in (True, False) if a.complete and b.complete)


REWRITES = [
    ("{m}", "{m} <+> {m}"),
    ("{m} <+> {n}", "{n} <+> {m}"),
    ("{m}", "let unused = rand 3 in {m}"),
    ("{m}", "fix (\\again. {m} <+> {force}again)"),
    (
        "let a = {b} in let c = {d} in if a && c then {m} else {n}",
        "let c = {d} in let a = {b} in if c && a then {m} else {n}",
    ),
    ("let a = {b} in if a then {m} else {n}", "let a = {b} in if not a then {n} else {m}"),
]


@settings(max_examples=25)
@given(st.sampled_from(LANGUAGES), st.sampled_from(REWRITES), st.booleans(), st.data())
def test_sound_rewrites_are_never_distinguished(language, rewrite, recursion, data):
    pushed = language == "cbpv"
    variables = {"g": "U (nat -> F bool)", "k": "nat"} if pushed else {"g": "nat -> bool", "k": "nat"}
    type, test = data.draw(st.sampled_from(types(language)[:4])), "F bool" if pushed else "bool"
    parts = {
        name: data.draw(terms(language, own, variables=variables, depth=2, recursion=recursion, bounded=False))
        for name, own in {"m": type, "n": type, "b": test, "d": test}.items()
    }
    if language == "cbv" and "fix" in rewrite[1]:
        rewrite = "{m}", "(fix (\\again. \\u. {m} <+> again u)) ()"
    header = "".join(f"var {name} : {own}\n" for name, own in variables.items())
    left, right = (f"{header}def main = {side.format(force='force ' * pushed, **parts)}" for side in rewrite)
    verdict = pcoh.equivalent(left, right, language=language, budget=100_000 if recursion else None).verdict
    assert verdict == "equivalent" or (recursion and verdict == "unknown")


@given(st.data())
def test_beta_and_eta_by_name(data):
    body = data.draw(terms("ppcf", "bool", variables={"v": "bool", "g": "bool -> bool"}, depth=3, recursion=False))
    argument = data.draw(terms("ppcf", "bool", variables={"g": "bool -> bool"}, depth=2, recursion=False))
    redex = f"\\g: bool -> bool. (\\v: bool. {body}) {argument}"
    pcoh.assert_equivalent(redex, f"\\h. (\\g: bool -> bool. {body.replace('v', argument)}) (\\w. h w)")


def test_deep_terms_do_not_lean_on_the_stack():
    def nest(inner):
        return "\\(f: bool -> bool) (x: bool). " + "f (" * 300 + inner + ")" * 300

    assert pcoh.equivalent(nest("x"), nest("not (not x)"))


def test_different_types_are_an_error_that_names_both():
    with pytest.raises(pcoh.PcohError, match="nat -> nat and bool -> bool"):
        pcoh.equivalent("\\x: nat. x", "\\x: bool. x")
    with pytest.raises(pcoh.PcohError, match=r"nat.* and .*bool"):
        pcoh.equivalent("var x : nat\n()", "var x : bool\n()")


@pytest.mark.parametrize("binder", ["", "\\x: bool. "])
def test_an_error_in_a_program_is_reported(binder):
    with pytest.raises(pcoh.PcohError, match="between 0 and 1"):
        pcoh.equivalent(f"{binder}flip(2)", f"{binder}flip")


def test_settings_are_put_in_first_and_reported():
    left, right = "param p, q\nflip(p) && flip(q)", "param q\nflip(q / 2)"
    assert pcoh.equivalent(left, right, set={"p": "1/2"})
    verdict = pcoh.equivalent(left, right, set={"p": 1})
    assert verdict.set == {"p": 1, "q": sympy.Rational(1, 2)}
    assert_separates(verdict, left, right)


def test_variables_are_matched_by_name():
    assert pcoh.equivalent("var x, y : nat\nx - y", "var y, x : nat\nx - y")
    assert pcoh.equivalent("var coin : nat\n0 <+> 1", "coin")
    assert pcoh.equivalent("var x : nat\nx", "var y : nat\ny").verdict == "distinguished"


def test_an_unknown_verdict_is_no_truth_value_and_says_what_stopped_it():
    case = CASES["collatz"]
    verdict = pcoh.equivalent(case["left"], case["right"], budget=30_000)
    assert "left term has no normal form" in verdict.reason and "entries that were compared" in verdict.reason
    with pytest.raises(pcoh.PcohError, match="unknown"):
        bool(verdict)


def test_a_verdict_is_frozen_and_survives_pickling():
    verdict = pcoh.equivalent("param p\n\\x: nat. x + coin(p)", "\\x: nat. x + coin")
    copy = pickle.loads(pickle.dumps(verdict))
    assert (str(copy), json.dumps(copy.to_json())) == (str(verdict), json.dumps(verdict.to_json()))
    assert verdict.to_json().keys() >= {"verdict", "reason", "context", "observe", "set"}
    with pytest.raises(AttributeError):
        verdict.verdict = "equivalent"


def test_a_failed_assertion_prints_the_context():
    with pytest.raises(AssertionError, match=r"f coin"):
        pcoh.assert_equivalent("\\x: nat. x + x", "\\x: nat. 2 * x")
