"""Every public object shows itself, as text and nothing more, and survives a process pool."""

import html
import multiprocessing
import re
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from xml.etree import ElementTree

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import pcoh
from pcoh import model
from pcoh.algebra.typeset import to_html
from pcoh.markup import latex_name, latex_point, latex_words
from tests.shell import command

NAMES = ["a_b", "x'", "dé", "α", "Ωμέγα", "中文", "_x_", "p1"]
FAMILY = "param p  fix t. if flip(p) then () else (t; t)"
ENCLOSED = "def f n = if flip(1 / (n * n)) then () else f (n + 1)  def main = f 2"
HOSTILE = r"<script>$\alpha$ & 50% #1 ^~{"


@cache
def objects():
    odd = model.Flat([0, 1], HOSTILE)
    noise = model.Morphism(odd, odd, [["1/3", "2/3"], [0, 1]], name=HOSTILE)
    function = pcoh.denote(r"\x. fix t. if x then () else t")
    return [
        pcoh.parse("type t = A | B(t)  param p  var y : t  def main = case y of A -> 1 < 2 | B(_) -> flip(p)"),
        *(pcoh.denote(text) for text in (FAMILY, "fix g. 0 <+> succ g", r"\x: nat. x + x", "omega")),
        *(pcoh.denote(ENCLOSED, budget=50), pcoh.denote(ENCLOSED, budget=50).mass, pcoh.prob("coin", steps=1)),
        *(function, function.series(3), function.coefficients(3), function.morphism, pcoh.denote("coin").outcomes),
        *(entry("fix t. coin <+> t") for entry in (pcoh.equations, pcoh.adequacy, pcoh.invariance, pcoh.explain)),
        *(pcoh.step("coin"), pcoh.run("coin", 5), pcoh.translate("coin"), pcoh.testing_terms(r"\x. x + 1", "[0] -> 1")),
        *(entry("max (normal 0 1) 1") for entry in (pcoh.denote, pcoh.run)),
        pcoh.reduction_graph("fix t. 0 <+> succ t", 40),
        *(pcoh.equivalent(r"\x. x < 1", right) for right in (r"\x. x = 0", r"\x. x < x")),
        *(odd.par(odd).bang, noise, noise.block(), noise([1, 0]), noise.is_morphism(), model.Kleisli.linear(noise)),
        *(model.Coalgebra.of(odd), model.Measure.uniform(0, 1) + model.Measure.dirac(2)),
    ]


def reading(markup):
    """The text that is left when the tags are dropped. The markup must be well formed."""
    return "".join(ElementTree.fromstring(re.sub("&nbsp;|&emsp;|<br>", " ", f"<p>{markup}</p>")).itertext())


def test_every_object_shows_itself_and_no_text_becomes_markup():
    for each in objects():
        assert hasattr(each, "_repr_html_") or hasattr(each, "_repr_latex_"), type(each)
        assert " at 0x" not in repr(each)
        if hasattr(each, "_repr_html_"):
            assert reading(markup := each._repr_html_()).strip() and "<script" not in markup
            assert "tex2jax_ignore" in markup and r"\frac" not in markup


@pytest.mark.parametrize("name", NAMES)
def test_names_are_text_in_html(name):
    program = pcoh.parse(f"param {name}  flip({name})")
    assert f"flip({name})" in reading(program._repr_html_())
    assert f"1 − {name}" in reading(pcoh.denote(program)._repr_html_())
    assert name == "p1" or f"1 - {latex_name(name)}" in pcoh.denote(program).latex()
    assert f"⟦{name}⟧" in reading(pcoh.equations(f"def {name} = 0 <+> {name}  def main = {name}")._repr_html_())


def test_large_things_are_abridged_and_say_so():
    long = pcoh.parse(" + ".join(["coin"] * 2000))
    for each in long, pcoh.denote("rand 500"), pcoh.step("rand 50"), model.identity(model.Nat).block(60, 60):
        assert len(text := reading(each._repr_html_())) < 2000 and "Abridged" in text
    assert "characters)" in reading(pcoh.denote("flip(1e-9000)")._repr_html_())


x, y = sympy.symbols("x y")
formulas = st.recursive(
    st.sampled_from([x, y, sympy.Integer(2), sympy.Integer(-3), sympy.Rational(5, 7), sympy.sqrt(5)]),
    lambda parts: st.one_of(
        st.builds(sympy.Add, parts, parts),
        st.builds(sympy.Mul, parts, parts),
        st.builds(sympy.Pow, parts, st.sampled_from([-2, -1, 2, sympy.S.Half, -sympy.S.Half, sympy.Rational(2, 3)])),
        st.builds(sympy.exp, st.sampled_from([-x, x * y / 2, sympy.Integer(-1)])),
    ),
    max_leaves=7,
)


@given(formulas.filter(lambda formula: not formula.has(sympy.I, sympy.zoo, sympy.nan)))
def test_a_formula_is_right_when_its_styles_are_dropped(formula):
    text = html.unescape(re.sub("<[^>]*>", "", to_html(formula).replace("<sup>", "**(").replace("</sup>", ")")))
    read = sympy.sympify(text.replace("−", "-").replace("·", "*").replace("√", "sqrt"), {"e": sympy.E})
    at = {x: sympy.Rational(13, 11), y: sympy.Rational(17, 19)}
    assert complex(read.subs(at)) == pytest.approx(complex(formula.subs(at)))


@given(st.text())
def test_any_text_becomes_ascii_latex_with_no_loose_sign(text):
    for written in latex_name(text), latex_point(text), latex_words(text):
        bare = re.sub(r"\\.|\{\}[_^]\w", "", written)
        assert written.isascii() and not set(bare) & set("#$%&_^~") and bare.count("{") == bare.count("}")


def latex_outputs():
    runs = [
        *(["denote", "-e", f"param {name}  flip({name})"] for name in NAMES),
        *(["denote", "-e", rf"\{name}: bool. {name} && {name}"] for name in NAMES),
        *(["denote", "--equations", "-e", f"def {name} = 0 <+> {name}  def main = {name}"] for name in NAMES),
        *(["prob", "-e", f"type {name} = C{name}(bool)  def main = C{name}(flip)"] for name in NAMES),
        *(["denote", "-e", text] for text in (FAMILY, r"\f. f (f 0)", "rand 3000", "flip(1e-9000)", "var x : nat  x")),
        ["denote", "-e", "def a = if flip(1/3) then () else (a; a; a; a; a; a)  def main = a"],
        ["denote", "-e", ENCLOSED, "--budget", "50"],
        ["denote", "--lang", "cbpv", "-e", r"\x: U F bool. force x"],
    ]
    done = [command(*words, "--latex") for words in runs]
    assert [each.err for each in done if each.status] == []
    shown = [each._repr_latex_() for each in objects() if hasattr(each, "_repr_latex_")]
    return [each.out for each in done] + shown + [f"${latex_words(''.join(map(chr, range(1000))))}$"]


def test_latex_is_ascii():
    assert [output for output in latex_outputs() if not output.isascii()] == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    body = "\n\n".join(latex_outputs())
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, re.findall(rb"^!.*\n.*\n.*", done.stdout, re.MULTILINE)[:5]


def test_results_survive_a_process_pool():
    programs = [
        FAMILY,
        "fix t. () <+> (t; t; t)",
        "fix g. 0 <+> succ g",
        r"\x. x && x",
        pcoh.parse("coin", language="cbv"),
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(map(str, pool.map(pcoh.denote, programs))) == [str(pcoh.denote(each)) for each in programs]
        assert list(pool.map(repr, objects())) == list(map(repr, objects()))
        with pytest.raises(pcoh.PcohError, match=r"1:1: unknown name `y`"):
            pool.submit(pcoh.denote, "y").result()
