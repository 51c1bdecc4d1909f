"""What is drawn is read back from the figure."""

import sys
from itertools import combinations, pairwise

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text

import pcoh
from pcoh.model import Bool, Nat, One, generated
from pcoh.plots.layers import layout
from tests.shell import command

pytestmark = pytest.mark.filterwarnings("error")
FAMILY = "param p  fix t. if flip(p) then () else (t; t)"


def words(picture):
    assert picture._repr_png_()[0].startswith(b"\x89PNG")
    return [text.get_text() for text in picture.findobj(Text)]


def line(picture, label):
    [found] = [each for each in picture.axes[0].lines if each.get_label().startswith(label)]
    return found.get_xydata().tolist()


def test_a_distribution_has_a_bar_for_the_missing_mass():
    picture = pcoh.plot("let k = rand 4 in assume (k > 0); k // 2")
    assert [bar.get_width() for bar in picture.axes[0].patches] == [0.25, 0.5, 0.25]
    assert {"does not return", "1/4", "1/2"} <= set(words(picture))


def test_many_naturals_go_on_an_axis_and_other_light_results_are_summed():
    spikes = pcoh.plot("min (rand 1000) 500").axes[0].collections[0].get_segments()
    assert len(spikes) == 501 and spikes[-1].tolist() == [[500, 0], [500, 0.5]]
    picture = pcoh.plot("(min (rand 1000) 500, ())")
    assert sum(bar.get_width() for bar in picture.axes[0].patches) == pytest.approx(1)
    assert {"(500, ())", "477 more results"} <= set(words(picture))


def test_a_function_on_a_larger_web_is_drawn_as_its_smallest_entries():
    assert {"[0, 1] -> 1", "2"} <= set(words(pcoh.plot(r"\x: nat. x + x")))


def test_bounds_are_drawn_and_labelled_as_bounds():
    escape = "def f n = if flip(1 / (n * n)) then () else f (n + 1)  def main = f 2"
    picture = pcoh.plot(pcoh.denote(escape, budget=50))
    assert any(text.startswith("in [0.") for text in words(picture)) and "hatched" in picture.axes[0].get_xlabel()


def test_the_reduction_graph_has_every_term_and_probability():
    picture = pcoh.plot("param p  fix t. if flip(p) then 0 else t", "reductions")
    assert {"0", "p", "1 - p"} <= set(words(picture))
    cut = pcoh.plot(pcoh.reduction_graph("fix t. succ t", 5))
    assert any("more than 5 terms" in text for text in words(cut))


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), max_size=20), st.randoms())
def test_a_layout_has_no_overlap_and_goes_down_a_row_at_a_time(edges, random):
    graph = networkx.DiGraph([(0, 0), *edges])
    graph = graph.subgraph({0} | networkx.descendants(graph, 0))
    widths = {node: random.uniform(0.2, 3) for node in graph}
    plan = layout(graph, widths, 0.1)
    for a, b in combinations(plan.x, 2):
        room = (widths.get(a, 0) + widths.get(b, 0)) / 2
        assert plan.row[a] != plan.row[b] or abs(plan.x[a] - plan.x[b]) > room + 0.099
    assert set(plan.route) == {(a, b) for a, b in graph.edges if a != b}
    for edge, route in plan.route.items():
        assert {route[0], route[-1]} == set(edge) and all(plan.row[a] + 1 == plan.row[b] for a, b in pairwise(route))


def test_a_space_beside_its_polar():
    assert {"(1, 1/2)", "(2/3, 2/3)"} <= set(words(pcoh.plot(generated("ab", [[1, "1/2"], ["1/2", 1]]))))
    picture = pcoh.plot(Bool & One)
    assert "X = Bool & 1" in words(picture)
    # A prism and a pyramid: five faces each, but six corners and five.
    assert [len(axes.collections[0].get_paths()) for axes in picture.axes] == [5, 5]
    assert [len(axes.collections[1].get_offsets()) for axes in picture.axes] == [6, 5]


def test_a_function_over_its_arguments():
    assert {"the weight of true", "the weight of false", "b_true"} <= set(words(pcoh.plot(r"\b. b && b")))
    assert all(y == pytest.approx(x * x) for x, y in line(pcoh.plot(r"\x: unit. x; x"), "result ()"))


def test_the_staircase_climbs_to_the_least_root():
    picture = pcoh.plot(FAMILY, "iteration", set={"p": "1/4"})
    assert {"least fixpoint: 1/3", "the other root: 1"} <= set(words(picture))
    stairs = line(picture, "0, f(0)")
    assert stairs[:3] == [[0, 0], [0, 0.25], [0.25, 0.25]] and stairs[-1][1] == pytest.approx(1 / 3)


def test_an_iteration_that_has_no_finite_limit():
    picture = pcoh.plot("fix t. if flip then () else (score 3; t; t)", "iteration")
    assert "least fixpoint: ∞" in words(picture)


def test_a_probability_against_its_parameter_shows_the_transition():
    picture = pcoh.plot(FAMILY)
    assert all(y == pytest.approx(min(1, p / (1 - p))) for p, y in line(picture, "returns ()"))
    assert "transition: p = 1/2" in words(picture)
    assert "transition: p = 2/3" in words(pcoh.plot(FAMILY.replace("t; t", "t; t; t")))


def test_convergence():
    program = "fix t. if flip then true else t"
    picture = pcoh.plot(program, "convergence", steps=12)
    assert line(picture, "true: limit 1") == [[n, float(pcoh.prob(program, steps=n).mass)] for n in range(13)]


def test_a_measure_on_the_reals_has_its_density_and_its_atoms():
    picture = pcoh.plot("max sample 0.25")
    assert all(y == (0.25 < x < 1) for x, y in picture.axes[0].lines[0].get_xydata())
    assert picture.axes[1].lines[0].get_xydata().tolist() == [[0.25, 0.25]] and "1/4" in words(picture)


def test_a_posterior_is_drawn_where_it_is():
    picture = pcoh.plot(pcoh.denote("let x = normal 0 1 in obs (normal x 1) 40; x", normalize=True))
    assert max(picture.axes[0].lines[0].get_xydata(), key=lambda point: point[1])[0] == pytest.approx(20, abs=0.1)


def test_a_measure_with_no_known_density_is_a_histogram_of_bounds():
    picture = pcoh.plot("let x = sample in x + sin(x)")
    solid = [bar for bar in picture.axes[0].patches if bar.get_fill()]
    assert 0.95 < sum(bar.get_width() * bar.get_height() for bar in solid) <= 1 + 1e-9
    assert "lower bound" in picture.axes[0].get_xlabel()


def test_runs_are_labelled_as_an_estimate():
    assert "An estimate from 50 weighted runs with seed 0" in words(pcoh.plot(pcoh.run("sample", 50)))


def test_names_are_drawn_as_text():
    assert {"A_b", "Dé", "C⟨4E2D⟩"} <= set(words(pcoh.plot("type t = A_b | Dé | C中\nA_b <+> Dé <+> C中")))
    assert r"X = \$\x\$" in words(pcoh.plot(pcoh.model.Flat([0, 1], r"$\x$")))


@pytest.mark.parametrize(
    ("thing", "kind", "message"),
    [
        (Nat, None, "two or three points"),
        (pcoh.model.Kleisli.identity(Nat), None, "from bool or unit"),
        ("(sample, flip)", None, "only at the type real"),
        (r"\x: nat. x", "distribution", "no distribution picture"),
        ("coin", "function", "no function picture"),
        ("coin", "pie", "no picture `pie`"),
        ("coin", "parameter", "needs one parameter"),
        ("param p, q  flip(p) && flip(q)", None, "--set"),
        (FAMILY, "iteration", "--set"),
        (3, None, "type int"),
    ],
)
def test_refusals(thing, kind, message):
    with pytest.raises(pcoh.PcohError, match=message):
        pcoh.plot(thing, kind)


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(pcoh.PcohError, match="`plot` extra"):
        pcoh.plot("coin")


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_the_command_saves_a_picture(tmp_path, ending, start):
    done = command("denote", "-e", "coin", "--plot", file := tmp_path / f"coin.{ending}")
    assert (done.status, done.out) == (0, command("denote", "-e", "coin").out)
    assert file.read_bytes().startswith(start) and list(tmp_path.iterdir()) == [file]


def test_the_command_destroys_no_file(tmp_path):
    (file := tmp_path / "kept.svg").write_text("coin")
    for arguments in (
        ["-e", "coin", "--picture", "function", "--plot", file],
        [file, "--lang", "ppcf", "--plot", file],
        ["-e", "coin", "--plot", tmp_path / "missing" / "a.png"],
        ["-e", "coin", "--plot", tmp_path / "a.ppcf"],
        ["-e", "coin", "--picture", "reductions"],
    ):
        assert command("denote", *arguments).status == 2
    assert file.read_text() == "coin" and list(tmp_path.iterdir()) == [file]
