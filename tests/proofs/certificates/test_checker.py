"""The checker accepts what is true and shown, and nothing false. These certificates are written by hand."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import pcoh
from pcoh.api.certificates import Verification
from pcoh.proofs.certificates import reading
from tests.shell import command

STORED = Path(__file__).parent / "version_1.json"
RATIONAL = {"kind": "rational"}
GOLDEN = {"kind": "algebraic", "polynomial": ["-1", "1", "1"], "lower": "61/100", "upper": "62/100"}
IN_P = {"kind": "parameters", "names": ["p"]}


def x(equation, value, **more):
    ends = {"lower": value[0], "upper": value[1]} if isinstance(value, tuple) else {"value": value}
    return {"name": "x", "equation": equation, **ends, **more}


def in_p(top, bottom=(1,)):
    parts = ([[str(c), [k]] for k, c in enumerate(part) if c] for part in (top, bottom))
    return dict(zip(("numerator", "denominator"), parts, strict=True))


def sealed(*blocks, numbers=RATIONAL, **changes):
    """With a checksum that matches, so that only the argument can reject it."""
    claim = {key: blocks[0][0][key] for key in ("value", "lower", "upper") if key in blocks[0][0]}
    found = json.loads(STORED.read_bytes()) | {"numbers": numbers, "blocks": list(blocks)}
    found |= {"results": {"()": {"unknown": 0, **claim}}, "mass": claim} | changes
    return json.dumps(found | {"sha256": reading.checksum(found)}).encode()


BRANCHING = [["1/3", []], ["2/3", [0, 0]]]
CRITICAL = [["1/2", []], ["1/2", [0, 0]]]
TERNARY = [["1/2", []], ["1/2", [0, 0, 0]]]
BRANCHING_IN_P = [[in_p([0, 1]), []], [in_p([1, -1]), [0, 0]]]


@pytest.mark.parametrize(
    "data",
    [
        sealed([x(BRANCHING, "1/2")]),
        sealed([x(BRANCHING, ("49/100", "51/100"))]),
        sealed([x(CRITICAL, "1")], [x([["1/2", [0]], ["1/2", [1, 1]]], "1")]),
        sealed([x(TERNARY, ["0", "1"])], numbers=GOLDEN),
        sealed([x([[in_p([0, 1]), []], [in_p([1, -1]), [0]]], "1")], numbers=IN_P),
        sealed([x([["1", []], [in_p([0, 1, -1]), [0]]], in_p([1], [1, -1, 1]))], numbers=IN_P),
    ],
)
def test_true_certificates(data):
    assert Verification(data).reason is None


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (sealed([x(BRANCHING, "1")]), "not shown to be the least"),
        (sealed([x(BRANCHING, ("1", "1"))]), "not shown to be the least"),
        (sealed([x(BRANCHING, "1", direction="0")]), "direction"),
        (sealed([x(BRANCHING, "1", direction="-1")]), "direction"),
        (sealed([x(BRANCHING, "2/5")]), "does not hold"),
        (sealed([x(BRANCHING, ("51/100", "52/100"))]), "does not hold"),
        (sealed([x(BRANCHING, ("48/100", "49/100"))]), "does not hold"),
        (sealed([x(BRANCHING, ("51/100", "49/100"))]), "not in order"),
        (sealed([x(TERNARY, "1")]), "not shown to be the least"),
        # The loop that never stops has every fixpoint.
        (sealed([x([["1", [0]]], "1")]), "linear loop of weight 1"),
        (sealed([x([["1", [1]]], "1"), x([["1", [0]]], "1")]), "linear loop of weight 1"),
        (sealed([x([["1", [0]]], "1"), x([["1/2", []], ["1/2", [0]]], "1")]), "linear loop of weight 1"),
        (sealed([x([["1", []]], "1")], [x([["1", [0, 1]]], "1")]), "linear loop of weight 1"),
        (sealed([x([["1", [0, 0]]], "1")]), "not shown to be the least"),
        (sealed([x([["1", [1]]], "1")], [x([["1", [0]]], "1")]), "later block"),
        # A product with 0 would pass a linear loop off as non-linear.
        (sealed([x([["1", [0]], ["1", [0, 1]]], "1"), x([], "0")]), "not shown to be positive"),
        (sealed([x([["1", [0]], ["0", [0, 0]]], "1")]), "coefficient"),
        (sealed([x([["2", []], ["-1", [0]]], "1")]), "coefficient"),
        (sealed([x([["1", []], ["2", [0]]], "-1")]), "not shown to be positive"),
        (sealed([x(BRANCHING, "1/2")], mass={"value": "1"}), "the mass does not follow"),
        (sealed([x(BRANCHING, "1/2")], results={"()": {"unknown": 0, "value": "1"}}), "does not follow"),
        (sealed([x(BRANCHING, "1/2")], results={"()": {"unknown": -1, "value": "1/2"}}), "there is not"),
        (sealed([x(TERNARY, ["0", "1"])], numbers=GOLDEN | {"lower": "-2", "upper": "-3/2"}), "positive"),
        (sealed([x(TERNARY, ["0", "1"])], numbers=GOLDEN | {"lower": "1", "upper": "11/10"}), "exactly one root"),
        (sealed([x(TERNARY, ["0", "1"])], numbers=GOLDEN | {"polynomial": []}), "exactly one root"),
        (sealed([x(TERNARY, ["0", "1"])], numbers=GOLDEN | {"polynomial": ["1"]}), "exactly one root"),
        # Each branch is the least for half of the parameters only.
        (sealed([x(BRANCHING_IN_P, "1")], numbers=IN_P), "not shown to be the least"),
        (sealed([x(BRANCHING_IN_P, in_p([0, 1], [1, -1]))], numbers=IN_P), "not shown to be the least"),
        (sealed([x([["1", []], [in_p([0, 2]), [0]]], in_p([1], [1, -2]))], numbers=IN_P), "denominator"),
        (sealed([x([["1", []]], in_p([1], [0]))], numbers=IN_P), "denominator"),
    ],
)
def test_false_certificates(data, reason):
    result = Verification(data)
    assert not result
    assert reason in result.reason


small = st.builds(fmpq, st.integers(1, 4), st.integers(1, 4))


@settings(max_examples=150)
@given(st.lists(small, min_size=2, max_size=2), st.lists(small, min_size=2, max_size=2), st.data())
def test_a_planted_fixpoint_is_accepted_only_if_iteration_approaches_it(values, direction, data):
    shapes = st.lists(st.tuples(small, st.lists(st.integers(0, 1), max_size=2)), min_size=1, max_size=3)

    def at(monomials, point, total):
        for weight, factors in monomials:
            for j in factors:
                weight = weight * point[j]
            total += weight
        return total

    equations = []
    for value in values:
        monomials = data.draw(shapes)
        equations.append([(w * value / at(monomials, values, 0), factors) for w, factors in monomials])
    block = [
        x([[str(w), factors] for w, factors in equation], str(value), direction=str(v))
        for equation, value, v in zip(equations, values, direction, strict=True)
    ]
    if Verification(sealed(block)):
        rough, point = [[(float(w), js) for w, js in equation] for equation in equations], [0.0, 0.0]
        for _ in range(3000):
            point = [at(equation, point, 0.0) for equation in rough]
        assert point == pytest.approx([float(value) for value in values], rel=0.02)


def test_a_stored_certificate_of_version_1_is_still_valid():
    done = command("verify", STORED)
    assert (done.status, done.out.split(":")[0]) == (0, "valid")


def test_any_changed_digit_is_rejected():
    text = STORED.read_text(encoding="utf-8")
    for digit in re.finditer("[0-9]", text):
        changed = f"{text[: digit.start()]}{(int(digit[0]) + 1) % 10}{text[digit.end() :]}"
        try:
            assert Verification(changed.encode()).reason
        except reading.Unreadable as error:
            assert error.why


def test_a_file_cut_short_anywhere_is_unreadable():
    data = STORED.read_bytes().rstrip()
    for length in range(len(data)):
        with pytest.raises(reading.Unreadable):
            Verification(data[:length])


def test_exit_status(tmp_path):
    (tmp_path / "false.json").write_bytes(sealed([x(BRANCHING, "1")]))
    (tmp_path / "cut.json").write_bytes(STORED.read_bytes()[:200])
    false, cut, absent = (command("verify", tmp_path / name) for name in ("false.json", "cut.json", "absent.json"))
    assert (false.status, cut.status, absent.status) == (1, 2, 2)
    assert "rejected: the solution is not shown to be the least" in false.out
    assert "cut short" in cut.err


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"[" * 200_000, "depth"),
        (b"\xff\xfe", "UTF-8"),
        (b'{"version": ' + b"9" * 5000 + b"}", "length of numbers"),
        (b'{"format": 1, "format": 2}', "twice"),
        (sealed([x(BRANCHING, "1/2")], version=2), "version 2"),
        (sealed([x(BRANCHING, "1/2")], version=True), "whole number"),
        (sealed([x(BRANCHING, "1/2")], remark="x"), "exactly the keys"),
        (sealed([x(BRANCHING, 0.5)]), "must be a string"),
        (sealed([x(BRANCHING, "1/0")]), "not an integer or a fraction"),
        (sealed([x(BRANCHING, "1e999999999")]), "not an integer or a fraction"),
        (sealed([x(BRANCHING, "print(1)")]), "not an integer or a fraction"),
        (sealed([x(BRANCHING, "9" * 1_000_001)]), "digits"),
        (sealed([x([["1", [-1]]], "1")]), "naturals"),
        (sealed([x([["1", [0] * 100_000]], "9" * 1000)]), "too long to check"),
        (sealed([x([], {"numerator": [], "denominator": [["1", [10**9]]]})], numbers=IN_P), "power"),
        (sealed([x([], ["1"] * 3000)], numbers=GOLDEN), "coefficients"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused(data, reason):
    with pytest.raises(pcoh.PcohError, match=reason):
        Verification(data)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize(
    "data", [STORED.read_bytes(), sealed([x([[in_p([0, 1]), []]], in_p([0, 1]))], numbers=IN_P)], ids=["root", "p"]
)
def test_no_value_of_the_wrong_kind_gives_a_traceback(data):
    outcomes = set()
    for *path, last in list(places(json.loads(data)))[1:]:
        for wrong in None, True, -1, 10**30, 1.5, "", "0", "\ud800", [], [[]], {}:
            found = inner = json.loads(data)
            for key in path:
                inner = inner[key]
            inner[last] = wrong
            try:
                result = Verification(json.dumps(found | {"sha256": reading.checksum(found)}).encode())
                outcomes.add(str(result).encode().split(b":")[0])
            except reading.Unreadable:
                outcomes.add(b"unreadable")
    assert outcomes == {b"valid", b"rejected", b"unreadable"}


def test_the_checker_imports_nothing_of_the_solver_or_the_compiler():
    script = (
        "import sys; from pcoh.proofs.certificates import checker, reading;"
        "checker.check(reading.document(sys.stdin.buffer.read())); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=STORED.read_bytes(), capture_output=True, check=True)
    loaded = {name for name in done.stdout.decode().split() if name.startswith(("pcoh", "sympy"))}
    own = {f"pcoh.proofs.certificates{name}" for name in ("", ".checker", ".reading", ".rings")}
    assert loaded == {"pcoh", "pcoh.errors", "pcoh.proofs", *own}
