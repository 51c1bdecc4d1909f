"""The certificates of programs: they are valid, claim ⟦M⟧, and are written whole or not at all."""

import json
import os
import pickle

import pytest
from flint import fmpq
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import pcoh
from pcoh.model.points import show_point
from tests.shell import command
from tests.strategies import LANGUAGES, programs

RUIN = """
def play n = if n = 0 then false else if n = {size} then true else if flip({bias}) then play (n + 1) else play (n - 1)
def main = play ({size} // 2)
"""
TOWER = "def level n = ifz n then {base} else if flip then level (n - 1) else (level n; level n)\n"
HIGH_DEGREE = "def x n = let i = n in if flip(1/(i + 3)) then {base} else (x ((i + 1) % 12); x ((i + 5) % 12))\n"
GOLDEN = r"fix (\t. if flip then () else (t; t; t))"


def certified(folder, text, **options):
    pcoh.certify(text, folder / "out.json", **options)
    result = pcoh.verify(folder / "out.json")
    assert result
    assert result.program == text
    assert str(pickle.loads(pickle.dumps(result))).startswith("valid")
    return result.to_json()


@pytest.mark.parametrize(
    ("text", "kind", "mass"),
    [
        ("omega", "rational", "0"),
        (r"fix (\t. if flip(1/3) then () else (t; t))", "rational", "1/2"),
        (TOWER.format(base="()") + "def main = level 12", "rational", "1"),
        (r"fix (\t. if flip then () else (score (3/2); t))", "rational", "2"),
        (GOLDEN, "algebraic", ["0", "1"]),
        (r"fix (\t. if flip then flip(1/3) else (t != t))", "algebraic", "1"),
        ("param p\n" + RUIN.format(size=12, bias="p"), "parameters", "1"),
        ("param p, q\ndef main = if flip(p) then 0 else if flip(q) then 1 else main", "parameters", "1"),
    ],
)
def test_exact_solutions(tmp_path, text, kind, mass):
    found = certified(tmp_path, text)
    assert (found["numbers"]["kind"], found["mass"]) == (kind, {"value": mass})


def test_a_body_with_too_many_products_gets_an_unknown_for_each_state(tmp_path):
    text = "def c n = if flip then flip(1/(n + 3)) else c n\ndef main = let b = c 0 in "
    text += "".join(f"let b = b != c {n} in " for n in range(1, 16)) + "b"
    assert not pcoh.equations(text, budget=20_000).complete
    assert certified(tmp_path, text, budget=20_000)["results"]["true"]["value"] == str(pcoh.denote(text)[True])


def test_a_large_linear_system(tmp_path):
    found = certified(tmp_path, RUIN.format(size=1000, bias="2/5"))
    assert fmpq(found["results"]["true"]["value"]) == 1 / (fmpq(3, 2) ** 500 + 1)


@pytest.mark.parametrize("base", ["()", "level 3", GOLDEN])
def test_enclosed_solutions_over_exact_ones(tmp_path, base):
    text = TOWER.format(base="()") + HIGH_DEGREE.format(base=base) + "def main = x 0"
    lower, upper = (fmpq(end) for end in certified(tmp_path, text, digits=30)["mass"].values())
    assert 0 < upper - lower < fmpq(1, 10**29)
    denoted = pcoh.denote(text).mass
    assert denoted.lower <= upper
    assert lower <= denoted.upper


@pytest.mark.parametrize("language", LANGUAGES)
@settings(max_examples=15)
@given(data=st.data())
def test_a_certificate_claims_the_denotation(tmp_path_factory, language, data):
    text, path = data.draw(programs(language)), tmp_path_factory.getbasetemp() / "random.json"
    try:
        pcoh.certify(text, path, language=language, budget=20_000)
    except pcoh.PcohError as error:
        assert "too many equations" in error.message
        reject()
    claims = pcoh.verify(path).to_json()["results"]
    outcomes = {show_point(point): n for point, n in pcoh.denote(text, language=language).outcomes.items()}
    assert claims.keys() == outcomes.keys()
    for point, claim in claims.items():
        assert not isinstance(claim.get("value"), str) or claim["value"] == str(outcomes[point])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("param p\n" + r"fix (\t. if flip(p) then () else (t; t))", "--set"),
        (r"\x. not x", "apply this one to arguments"),
        (r"fix (\g. ifz coin then 0 else succ g)", "infinitely many"),
        ("sample", "real numbers"),
        (r"fix (\t. if flip then () else (score 2; t))", "infinite"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(tmp_path, text, reason):
    (out := tmp_path / "out.json").write_text("before")
    with pytest.raises(pcoh.PcohError, match=reason):
        pcoh.certify(text, out, budget=5000)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (out := tmp_path / "out.json").write_text("before")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(pcoh.PcohError, match="No space left"):
        pcoh.certify("coin", out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_the_command_prints_the_answer_and_records_the_settings(tmp_path):
    out = tmp_path / "out.json"
    done = command("denote", "-e", "param p\nflip(p)", "--set", "p=0.25", "--certificate", out)
    assert (done.status, done.out) == (0, command("denote", "-e", "param p\nflip(p)", "--set", "p=0.25").out)
    assert json.loads(out.read_bytes())["program"]["set"] == {"p": "1/4"}
    assert "With p = 1/4." in command("verify", out).out


def test_the_program_is_never_overwritten(tmp_path):
    (program := tmp_path / "coin.ppcf").write_text("coin")
    (link := tmp_path / "link.json").symlink_to(program)
    for words in (
        [program, "--certificate", program],
        [program, "--certificate", link],
        ["-e", "coin", "--certificate", link],
    ):
        done = command("denote", *words)
        assert (done.status, "the program itself" in done.err) == (2, True)
    assert program.read_text() == "coin"


@pytest.mark.parametrize("name", [".", "absent/out.json"])
def test_a_place_that_cannot_be_written(tmp_path, name):
    done = command("denote", "-e", "coin", "--certificate", tmp_path / name)
    assert (done.status, "cannot write the certificate" in done.err) == (2, True)
