import pickle

import pytest

from pcoh.errors import PcohError
from pcoh.semantics.checking import check, elaboration
from pcoh.semantics.syntax import parse, show
from pcoh.semantics.syntax.lexer import DEEPEST_BRACKETS, LONGEST_SOURCE
from pcoh.semantics.syntax.types import NAT, REAL

# Past Python's limit on recursion.
N = 1500


def repeat(line, count=N):
    return "\n".join(line.format(i=i, next=i + 1) for i in range(count)) + "\n"


def test_ten_thousand_nested_lets():
    program = parse("let x0 = coin in " + repeat("let x{next} = x{i} in", 10_000) + "x10000")
    assert show(check(program)).count("let") == 10_001


@pytest.mark.parametrize(
    ("text", "type"),
    [
        pytest.param("1 + " * N + "0.5", REAL, id="sum"),
        pytest.param("(); " * N + "1", NAT, id="sequence"),
        pytest.param(repeat("if flip then {i} else") + "0.5", REAL, id="else-if"),
        pytest.param("succ(" * N + "1" + ")" * N, NAT, id="brackets"),
        pytest.param("let f x = " * N + "1" + " in f 1" * N, NAT, id="local functions"),
        pytest.param(
            repeat("def f{i} x = f{next} (f{next} x)") + f"def f{N} x = x def main = f0 0.5", REAL, id="chain"
        ),
        pytest.param(repeat("def f{i} x = x <+> f{next} x") + f"def f{N} = f0 def main = f0 0.5", REAL, id="ring"),
    ],
)
def test_deep_programs(text, type):
    program = parse(text)
    assert check(program).main.type == type
    assert pickle.loads(pickle.dumps(program)) == parse(show(program))


def test_long_numerals():
    text = "7" * 100_000 + " + 0." + "3" * 100_000
    assert show(parse(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(" " * LONGEST_SOURCE + "1", id="source"),
        pytest.param("(" * (DEEPEST_BRACKETS + 1), id="brackets"),
        pytest.param("1e999999999999", id="exponent"),
        pytest.param("var x : " + "nat -> " * N + "nat x", id="written type"),
        pytest.param("\\x. " * N + "1", id="inferred type"),
        pytest.param(
            "def f40 x = (x, x) def main = f0 1 " + repeat("def f{i} x = f{next} (f{next} x)", 40), id="pairs"
        ),
        pytest.param("type t0 = nat * nat " + repeat("type t{next} = t{i} * t{i}", 40) + "1", id="aliases"),
        pytest.param(
            "def f40 x = 1 def main = f0 1 " + repeat("def f{i} x = f{next} (x, 1) + f{next} (x, ())", 40), id="copies"
        ),
        pytest.param("type t = A | B | C def main = " + "case A of A -> 1 | _ -> " * 50 + "2", id="wildcards"),
    ],
)
def test_limits(text, monkeypatch):
    monkeypatch.setattr(elaboration, "SPARE_TERMS", 2000)
    with pytest.raises(PcohError, match="limit of") as caught:
        check(parse(text))
    assert len(str(caught.value)) < 500
