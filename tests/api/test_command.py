import io
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shell import answer, command

ROOT = Path(__file__).parent.parent.parent
LONG_WORK = [sys.executable, "-m", "pcoh", "run", "-n", "100000000", "-e", "coin"]


def test_the_missing_mass_is_shown():
    assert command("denote", "-e", "assume flip(1/3); 7").out.splitlines() == [
        "⟦M⟧ : nat  (pPCF, by name)",
        "  7                1/3  0.333333",
        "  mass             1/3  0.333333",
        "  does not return  2/3  0.666667",
    ]


def test_a_normalised_result_shows_its_mass():
    assert "divided by the mass  1/3" in command("denote", "--normalize", "-e", "assume flip(1/3); 7").out


def test_a_mean_below_full_mass_is_labelled():
    assert "mean, given that it returns  7" in command("denote", "--mean", "-e", "assume flip; 7").out
    assert answer("denote", "--mean", "--variance", "-e", "rand 3")["variance"] == {"exact": "2/3"}


def test_steps():
    assert answer("prob", "--steps", 1, "-e", "succ coin")["outcomes"] == {}
    assert answer("prob", "--steps", 2, "-e", "succ coin")["mass"] == {"exact": "1"}


def test_standard_input_and_suffixes(monkeypatch, tmp_path):
    text = r"(\x. x + x) coin"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert list(answer("denote", "-")["outcomes"]) == ["0", "1", "2"]
    (tmp_path / "a.cbv").write_text(text)
    assert list(answer("denote", tmp_path / "a.cbv")["outcomes"]) == ["0", "2"]


def test_files_may_stand_on_either_side_of_an_option():
    program = ROOT / "examples" / "von_neumann.ppcf"
    assert answer("equiv", program, "--set", "p=1/3", program)["verdict"] == "equivalent"
    assert command("denote", program, "--no-such-option").status == 2


def test_a_seed_fixes_the_runs():
    runs = [answer("run", "-e", "rand 100", "--seed", seed)["counts"] for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_an_answer_of_a_hundred_thousand_digits():
    text = (
        "def square n = let k = n in ifz k then 10 else let x = square (k - 1) in x * x\ndef main = flip(1 / square 17)"
    )
    assert answer("denote", "-e", text)["outcomes"]["true"]["exact"] == "1/1" + "0" * 2**17
    assert "0" * 2**17 in command("denote", "-e", text).out


def test_an_infinite_program_gets_bounds_and_a_reason():
    done = command(
        "denote", "--budget", 3000, "-e", "def f n = if flip(1 / (n * n)) then () else f (n + 1)\ndef main = f 2"
    )
    assert done.status == 0
    assert "proved bounds, because" in done.out
    assert "--budget" in done.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["denote"], "takes one program"),
        (["equiv", "-e", "coin"], "takes two programs"),
        (["denote", "no-such-file.ppcf"], "no-such-file.ppcf"),
        (["denote", "-e", "coin", "--at", "true"], "not a point"),
        (["denote", "-e", "coin", "--at", "[0"], "]"),
        (["denote", "-e", "flip", "--mean"], "only a number has a mean"),
        (["denote", "-e", "succ", "--mean"], "has a mean"),
        (["denote", "-e", "omega", "--mean"], "mass is 0"),
        (["denote", "-e", "succ", "--normalize"], "nat -> nat"),
        (["denote", "-e", "coin", "--series", "2"], "is for a function"),
        (["denote", "-e", "not", "--series", "-1"], "at least 0"),
        (["denote", "-e", "coin", "--set", "p"], "NAME=VALUE"),
        (["denote", "-e", "param p\ncoin(p)", "--set", "p=0,3"], "0.3"),
        (["denote", "-e", "param p\ncoin(p)", "--set", "p=1/0"], "not an exact number"),
        (["denote", "-e", "param p\ncoin(p)", "--set", "p=1e-999999999"], "not an exact number"),
        (["denote", "-e", "param p\ncoin(p)", "--set", "p=2"], "probability"),
        (["denote", "-e", "param p\np < 1/2"], "--set"),
        (["denote", "-e", "param p\np"], "--set"),
        (["denote", "-e", "coin", "--budget", "0"], "budget"),
        (["denote", "-e", "coin", "--digits", "-1"], "digits"),
        (["prob", "-e", "succ"], "ground"),
        (["prob", "-e", "coin", "--steps", "-1"], "steps"),
        (["adequacy", "-e", "var x : nat\nx"], "closed"),
    ],
)
def test_bad_input_is_status_2_with_a_message(words, message):
    done = command(*words)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_a_rational_answer_imports_no_large_library():
    script = (
        "import sys; from pcoh.command import main; main(['denote', 'examples/las_vegas.ppcf']);"
        "print(*{'sympy', 'numpy', 'scipy', 'networkx', 'rich', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("  mass  1\n\n")


def test_long_work_shows_progress_on_a_terminal_and_stops_cleanly():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1"}
    with subprocess.Popen(
        LONG_WORK,
        cwd=ROOT,
        env=environment,
        stderr=theirs,
        # A test run that was started in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        seen = b""
        while b"sampling" not in seen:
            seen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in seen:
            seen += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 130
    assert b"Traceback" not in seen
