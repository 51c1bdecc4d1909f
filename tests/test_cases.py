"""The acceptance cases of tests/cases, through the command."""

import re
import sys
import tomllib
import zlib
from pathlib import Path

import pytest
import sympy

import pcoh
from pcoh.algebra.numbers import overlap
from pcoh.semantics.checking.composition import apply_context
from tests.shell import answer, command

CASES = {
    f"{path.stem}/{name}": case
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
# Where it is enough for the width, a small budget spares the search for an exact answer that is not there.
SPARED = {"one-over-e", "a-product-of-geometrics", "escaping-to-infinity"}
TOLERANCE = sympy.Rational(1, 10**50)


@pytest.fixture(autouse=True)
def long_integers():
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    yield
    sys.set_int_max_str_digits(limit)


def values(text):
    """An expression at two points, with the parameters on either side of ½."""
    expression = sympy.sympify(text)
    assert not expression.has(sympy.Float)
    for high in False, True:
        point = {}
        for symbol in expression.free_symbols:
            small = sympy.Rational(1, 8 + zlib.crc32(symbol.name.encode()) % 17)
            point[symbol] = 1 - small if high and symbol.name in "pq" else small
        value = expression.subs(point).doit()
        yield value if value.is_Rational else value.evalf(70)


def assert_number(got, wanted, width=None):
    if "exact" in got:
        for a, b in zip(values(got["exact"]), values(wanted), strict=True):
            assert a == b or (not (a.is_Rational and b.is_Rational) and abs(a - b) <= TOLERANCE * abs(b))
        return
    lower, upper = (sympy.sympify(got[end], rational=True) for end in ("lower", "upper"))
    assert width is not None, got
    assert lower - TOLERANCE <= next(values(wanted)) <= upper + TOLERANCE
    assert upper - lower <= width


def assert_outcomes(report, wanted):
    assert report["complete"]
    assert report["outcomes"].keys() == wanted.keys()
    for point, value in wanted.items():
        assert_number(report["outcomes"][point], value)


def words(name, case, *keys):
    options = [f"--set={parameter}={value}" for parameter, value in case.get("set", {}).items()]
    options += ["--lang", case.get("language", "ppcf"), *["--normalize"] * case.get("normalize", False)]
    options += ["--budget=200000"] * (name.partition("/")[2] in SPARED)
    return [*options, *(f"-e={case[key]}" if case[key] else "-e= " for key in keys)]


def named(test):
    return [name for name, case in CASES.items() if test(case)]


@pytest.mark.parametrize("name", named(lambda case: "program" in case and "error" not in case))
def test_program(name):
    case = CASES[name]
    given, width = words(name, case, "program"), case.get("width")
    if totals := case.keys() & {"outcomes", "mass", "generating_function"}:
        report = answer("denote", *given)
        if "outcomes" in case:
            assert_outcomes(report, case["outcomes"])
        for key in totals - {"outcomes"}:
            assert_number(report[key], case[key], width)
    if "at" in case:
        report = answer("denote", *given, *(f"--at={point}" for point in case["at"]))
        for point, value in case["at"].items():
            assert_number(report["at"][point], value, width)
    if "mean" in case:
        assert_number(answer("denote", *given, "--mean")["mean"], case["mean"], width)
    if "adequacy" in case:
        assert answer("adequacy", *given)["verdict"] in ("equal", case["adequacy"])
        if case["adequacy"] == "equal" and "outcomes" in case:
            assert_outcomes(answer("prob", *given), case["outcomes"])


@pytest.mark.parametrize("name", named(lambda case: "verdict" in case))
def test_pair(name):
    case = CASES[name]
    report = answer("equiv", *words(name, case, "left", "right"))
    assert report["verdict"] in ([case["verdict"]] if isinstance(case["verdict"], str) else case["verdict"])
    if report["verdict"] == "distinguished":
        language, seen = case.get("language", "ppcf"), []
        for side in "left", "right":
            program = pcoh.parse(case[side], language=language)
            program = apply_context(pcoh.parse(report["context"], language=language), program)
            settings = report.get("set", {}) if program.parameters else {}
            seen.append(pcoh.prob(program, set=settings)[report["observe"]])
        assert not overlap(*seen)


@pytest.mark.parametrize("name", named(lambda case: "error" in case))
def test_refusal(name):
    case = CASES[name]
    is_pair = "left" in case
    done = command(
        "equiv" if is_pair else "denote", *words(name, case, *(["left", "right"] if is_pair else ["program"]))
    )
    assert (done.status, done.out) == (2, "")
    assert case["error"]["mentions"] in done.err
    assert re.match(rf"<term>:{case['error'].get('line', '[0-9]+')}:[0-9]+: ", done.err)
