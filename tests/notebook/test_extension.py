from fractions import Fraction

import pytest
from IPython.core.interactiveshell import InteractiveShell
from sympy import Rational, Symbol, sqrt
from traitlets.config import Config

import pcoh
from pcoh.model import Bool, Vector
from pcoh.notebook.exercises import WrongAnswer

HALF = Rational(1, 2)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "pcoh")
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def run(shell, text):
    done = shell.run_cell(text)
    done.raise_error()
    return done.result


def test_definitions_carry_over_within_one_language(shell):
    assert run(shell, "%%ppcf\ndef double x = x + x") is None
    assert run(shell, "%%ppcf\ndouble coin")[1] == HALF
    assert run(shell, "%%cbv\ndef double x = x + x\ndef main = double coin")[1] == 0
    with pytest.raises(pcoh.PcohError, match="double"):
        run(shell, "%%cbpv\ndouble 1")


def test_a_new_definition_replaces_the_old_one_where_it_is_used(shell):
    run(shell, "%%ppcf\ndef a = 1\ndef b = a + 1")
    before = run(shell, "ppcf.b")
    run(shell, "%%ppcf\ndef a = 5")
    assert (pcoh.denote(before)[2], run(shell, "%%ppcf\nb")[6]) == (1, 1)


def test_python_reaches_definitions_and_named_programs(shell):
    run(shell, "%%ppcf both --term\ndef x' = flip\ndef dé = 1 + rand 6\ndef main = x' && x'")
    names = shell.user_ns
    ppcf = names["ppcf"]
    assert pcoh.denote(names["both"])[True] == HALF**2
    assert [pcoh.denote(program).mean for program in (ppcf.dé, ppcf("dé + dé"))] == [Rational(7, 2), 7]
    assert pcoh.denote(ppcf["x'"])[True] == HALF
    assert dir(ppcf) == ["dé", "x'"] and not hasattr(ppcf, "main")
    with pytest.raises(pcoh.PcohError, match="they define dé, x'"):
        ppcf["y"]


def test_a_cell_has_only_the_declarations_that_it_reaches(shell):
    run(shell, "%%ppcf\nparam p\nvar x : bool\ntype bit = O | I\ntype box = Box(bit)\ndef biased = flip(p) && x")
    ppcf = shell.user_ns["ppcf"]
    assert ppcf(r"\x. x") == pcoh.parse(r"\x. x")
    assert pcoh.denote(ppcf.biased)(True)[True] == Symbol("p")
    assert [each.name for each in ppcf(r"\b: box. 1").datatypes] == ["bit", "box"]
    assert [each.name for each in ppcf(r"\b. case b of O -> 0 | I -> 1").datatypes] == ["bit"]


def test_options(shell):
    program = "\nparam p\nlet b = flip(p) in assume (b || flip); b"
    assert run(shell, "%%ppcf --set p=1/3 --normalize" + program)[True] == HALF
    assert str(run(shell, "%%ppcf --prob  # by reduction" + program)).startswith("Prob∞")


@pytest.mark.parametrize("line", ["--nope", "1x", "class", "a b", "--budget many", "--prob --term", "'", "--set p"])
def test_bad_options_are_refused(shell, line):
    with pytest.raises(pcoh.PcohError):
        run(shell, f"%%ppcf {line}\ncoin")


def test_an_error_has_a_caret_and_no_traceback_and_declares_nothing(shell, capsys):
    assert not shell.run_cell("%%ppcf\ndef good = 1\ndef bad = good + true").success
    printed = capsys.readouterr().out
    assert printed.startswith("<cell>:3:18: ") and printed.rstrip().endswith("^") and "Traceback" not in printed
    assert dir(shell.user_ns["ppcf"]) == []


def test_a_slider_solves_at_exact_values():
    panel = pcoh.slider("param p, q  fix t. if flip(p) then assume flip(q) else (t; t)", steps=3, set={"q": 1})
    assert list(panel.sliders) == ["p"] and panel.result.mass == HALF
    panel.sliders["p"].value = Fraction(0)
    assert panel.result.mass == 0 and "does not return" in panel.view.value
    assert "At p = 0" in panel._repr_mimebundle_()["text/html"]


def test_a_slider_shows_pictures_and_errors():
    panel = pcoh.slider("param p  assume flip(p)", lambda m, set: pcoh.plot(pcoh.denote(m, set=set, normalize=True)))
    assert panel.view.value.startswith("<img")
    panel.sliders["p"].value = Fraction(0)
    assert "the mass is 0" in panel.view.value
    with pytest.raises(pcoh.PcohError, match="no parameter"):
        pcoh.slider("coin")


@pytest.mark.parametrize(
    ("right", "wrong", "reference"),
    [
        ("0.5", Fraction(1, 3), HALF),
        (1 / sqrt(2), Rational(7071067811865475, 10**16), sqrt(2) / 2),
        (True, 1, True),
        ({0: "1/2"}, {0: "1/2", 1: "1/2"}, {0: HALF}),
        ([1, 0], [0, 1], Vector(Bool, {True: 1})),
        ("1 - coin", "coin(0.4999)", "rand 2"),
    ],
)
def test_marks(right, wrong, reference):
    assert pcoh.mark(right, reference) and not pcoh.mark(..., reference)
    with pytest.raises(WrongAnswer):
        pcoh.mark(wrong, reference)


@pytest.mark.parametrize("answer", ["rand 2", "coin", "0 <+> 1", "def c = rand 2  def main = c"])
def test_an_answer_may_make_only_the_draws_that_are_allowed(answer):
    with pytest.raises(WrongAnswer, match="may use flip"):
        pcoh.mark(answer, "rand 2", draws=["flip"])


def test_a_float_is_not_an_answer():
    with pytest.raises(pcoh.PcohError, match="float"):
        pcoh.mark(0.5, HALF)
