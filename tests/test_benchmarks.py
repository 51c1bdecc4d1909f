"""The benchmark keeps working, at its smallest sizes, whether or not the peers are installed."""

import sys
from fractions import Fraction

import pytest

from benchmarks import __main__ as benchmark
from benchmarks import answers, processes, report
from benchmarks.processes import Cost, Measurement, OverLimit, python
from benchmarks.suite import FOLDER, WORKLOADS
from benchmarks.worker import digest, solver

# Where the benchmark has only the peers to compare with. Storm and icepool both give these.
KNOWN = {"grid": [Fraction(21583, 51480)], "herman": [Fraction(4, 3)]}
PACKAGES = {"storm": "stormpy", "storm-minimised": "stormpy", "icepool": "icepool"}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmark reads Unix resource usage")


def answer(tool, workload, folder):
    solve, exact = solver(tool, workload, workload.small, folder)
    return digest(map(exact, solve()))


@pytest.mark.parametrize("name", [name for name in WORKLOADS if name in KNOWN or hasattr(answers, name)])
def test_pcoh_gives_the_known_answer(name, tmp_path):
    expected = digest(KNOWN[name]) if name in KNOWN else answer("formula", WORKLOADS[name], tmp_path)
    assert answer("pcoh", WORKLOADS[name], tmp_path) == expected


@pytest.mark.parametrize(("name", "peer"), [(w.name, peer) for w in WORKLOADS.values() for peer in w.peers])
def test_a_peer_has_the_same_model(name, peer, tmp_path):
    pytest.importorskip(PACKAGES[peer])
    assert answer(peer, WORKLOADS[name], tmp_path) == answer("pcoh", WORKLOADS[name], tmp_path)


def test_the_generated_network_is_the_written_one():
    assert (FOLDER / "network.ppcf").read_text().endswith(WORKLOADS["network"].files(40)["network.ppcf"])


def test_the_command_prints_a_row(capsys):
    benchmark.main(["ring", "--quick", "--alone", "--limit", "30"])
    printed = capsys.readouterr().out
    assert "| ring | 50 | pcoh | " in printed
    assert "compared with: none" in printed


def test_answers_that_differ_end_the_run(monkeypatch, tmp_path):
    monkeypatch.setattr(benchmark, "measure", lambda tool, *_: Measurement(Cost(1, 1), Cost(1, 1), tool))
    with pytest.raises(SystemExit, match="differ"):
        list(benchmark.compare(WORKLOADS["grid"], [15], ["storm"], tmp_path, 5))


def test_short_runs_take_turns_and_each_keeps_its_best(monkeypatch):
    order, times = [], iter([0.4, 0.9, 0.2, 0.8, 0.3, 0.7, 0.6, 0.6])

    def taking(seconds):
        return Measurement(Cost(seconds, 1), Cost(2, 1), "")

    monkeypatch.setattr(processes, "work", lambda tool, *_: order.append(tool) or taking(next(times)))
    first = {"pcoh": taking(0.5), "storm": taking(0.5), "icepool": taking(3), "storm-minimised": None}
    assert processes.in_turns(first, None, 7, None, 5) == first | {"pcoh": taking(0.2)}
    assert order == ["pcoh", "storm"] * 4


def test_a_peer_that_is_stopped_gives_a_lower_bound():
    with pytest.raises(OverLimit):
        python(["-c", "while True: pass"], 1)
    results = {("grid", 30): {"pcoh": Measurement(Cost(0.5, 1), Cost(1, 1), ""), "storm": None}}
    assert "> 20× at 30" in report.ratios(results, 11)
