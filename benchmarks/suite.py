"""The workloads: their programs at any size, what is asked of each, and the peers that can answer it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

FOLDER = Path(__file__).parent / "workloads"
# Functions of one symbol are compared at these points.
BIASES = (Fraction(1, 3), Fraction(4, 7), Fraction(999, 1000))
PEERS = ("storm", "icepool")
# Minimising by bisimulation only helps Storm where the model has a symmetry.
SYMMETRIC = (*PEERS, "storm-minimised")


def _written(name, size):
    [path] = FOLDER.glob(f"{name}.*")
    return {path.name: re.sub(r"(?m)^def size = \d+$", f"def size = {size}", path.read_text(encoding="utf-8"))}


def _network(name, size):
    causes = [f"let c{i} = flip(1/{2 + i % 3}) in" for i in range(size)]
    effects = [f"let e{i} = (if c{i} || c{i + 1} then flip(4/5) else flip(1/10)) in" for i in range(size - 1)]
    observations = [f"assume ({'not ' * (i % 4 == 3)}e{i});" for i in range(size - 1)]
    return {"network.ppcf": "\n".join((*causes, *effects, *observations, "c0\n"))}


def _lets(name, size):
    steps = (f"let x{i + 1} = (if flip(1/3) then not x{i} else x{i}) in\n" for i in range(size))
    return {"lets.ppcf": f"let x0 = flip in\n{''.join(steps)}x{size}\n"}


def _calls(name, size):
    """The same calls of an unknown function, made in opposite orders."""

    def program(order):
        calls = "".join(f"assume (f {i}); " for i in order)
        return f"\\f: nat -> bool. {calls}f {size}\n"

    return {"left.ppcf": program(range(size)), "right.ppcf": program(reversed(range(size)))}


@dataclass(frozen=True)
class Workload:
    """`question` names a function of `with_pcoh`. `larger` is ten times one of the sizes, for pcoh alone."""

    name: str
    question: str
    small: int
    sizes: tuple[int, int, int]
    larger: int | None = None
    peers: tuple[str, ...] = ()
    write: Callable[[str, int], dict[str, str]] = _written
    program: str | None = None

    def files(self, size):
        return self.write(self.program or self.name, size)


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("ruin", "truth", 20, (5000, 10_000, 20_000), 100_000, PEERS),
        Workload("symbolic_ruin", "truth", 10, (100, 200, 400), 1000, ("storm",)),
        # The larger grid has ten times the states of the middle one.
        Workload("grid", "truth", 6, (15, 30, 60), 95, SYMMETRIC),
        Workload("dice", "outcomes", 10, (500, 1000, 2000), 5000, ("icepool",)),
        Workload("hmm", "posterior", 10, (5000, 10_000, 20_000), 100_000, PEERS),
        # Two more processes make nine times the moves.
        Workload("herman", "mean", 3, (5, 7, 9), 11, SYMMETRIC),
        Workload("sentence", "mass", 5, (50, 100, 200)),
        Workload("ring", "mass", 5, (50, 100, 200), 1000),
        Workload("network", "posterior", 8, (40, 400, 4000), write=_network),
        Workload("iterate", "truth", 10, (100, 1000, 10_000)),
        Workload("quicksort", "mean", 4, (10, 20, 40)),
        Workload("coupons", "mean", 5, (100, 1000, 10_000)),
        Workload("shuffle", "outcomes", 3, (5, 6, 7)),
        Workload("trees", "coefficient", 3, (10, 30, 100)),
        Workload("composite", "composite", 4, (10, 20, 40), write=lambda name, size: {}),
        Workload("calls", "equivalence", 3, (2, 20, 200), write=_calls),
        Workload("prob", "limit", 10, (100, 1000, 10_000), program="ruin"),
        Workload("geometrics", "generating_function", 2, (5, 20, 50)),
        Workload("depth", "mean", 10, (10_000, 100_000, 1_000_000)),
        Workload("lets", "truth", 10, (100, 1000, 10_000), write=_lets),
        Workload("chain", "truth", 10, (10_000, 100_000, 1_000_000)),
    )
}
