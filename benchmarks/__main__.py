"""Times pcoh and its peers on the same models, checks that their answers agree, and prints Markdown."""

import argparse
import compileall
import os
import platform
import sys
from importlib.metadata import version
from tempfile import TemporaryDirectory

from benchmarks import answers, report
from benchmarks.processes import ROOT, OverLimit, in_turns, measure, python, work
from benchmarks.suite import WORKLOADS

FIGURES = ("start-up", "equivalences")


def options(words):
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join((*WORKLOADS, *FIGURES))}")
    parser.add_argument("--quick", action="store_true", help="only the smallest of the three sizes")
    parser.add_argument("--alone", action="store_true", help="without the peers")
    parser.add_argument("--limit", type=int, metavar="SECONDS", help="for each measurement (20, or 3 with --quick)")
    found = parser.parse_args(words)
    if unknown := [name for name in found.names if name not in (*WORKLOADS, *FIGURES)]:
        parser.error(f"there is no workload {unknown[0]}")
    if found.limit is not None and found.limit < 2:
        parser.error("the limit is at least 2 seconds")
    found.names, found.limit = found.names or [*WORKLOADS, *FIGURES], found.limit or (3 if found.quick else 20)
    return found


def compare(workload, sizes, peers, folder, limit):
    """The results at each size. A tool that has passed the limit is not tried on larger sizes."""
    stopped = set()
    for size in sizes:
        results = {}
        for tool in ("pcoh", *(peers if size in workload.sizes else ())):
            try:
                results[tool] = None if tool in stopped else measure(tool, workload, size, folder, limit)
            except OverLimit:
                results[tool] = None
                stopped.add(tool)
        results = in_turns(results, workload, size, folder, limit)
        for tool in results:
            print(report.row(workload.name, size, tool, results, limit), flush=True)
        digests = {tool: found.digest for tool, found in results.items() if found}
        if hasattr(answers, workload.name):
            digests["formula"] = work("formula", workload, size, folder, 10 * limit).digest
        if len(set(digests.values())) > 1:
            sys.exit(f"The answers to {workload.name} at {size:,} differ: {digests}")
        yield size, results, len(digests) > 1


def start_up(limit):
    commands = {"pcoh denote examples/las_vegas.ppcf": ["-m", "pcoh", "denote", "examples/las_vegas.ppcf"]}
    commands['python -c "import sympy"'] = ["-c", "import sympy"]
    best = {name: min(python(words, limit)[0].seconds for _ in range(5)) for name, words in commands.items()}
    return ", and ".join(f"`{name}` takes {seconds:.2f} s" for name, seconds in best.items()) + "."


def main(words=None):
    chosen, results, unchecked = options(words), {}, []
    packages = ["pcoh", "python-flint", *(() if chosen.alone else ("stormpy", "icepool"))]
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()};",
        end=" ",
    )
    print(", ".join(f"{package} {version(package)}" for package in packages), report.HEADING, sep="\n\n")
    # An installed package comes with its bytecode, as the peers do.
    for package in "pcoh", "semantics", "proofs", "benchmarks":
        compileall.compile_dir(ROOT / package, quiet=1)
    with TemporaryDirectory() as folder:
        for workload in (WORKLOADS[name] for name in chosen.names if name in WORKLOADS):
            sizes = workload.sizes[:1] if chosen.quick else [*workload.sizes, *filter(None, [workload.larger])]
            peers = () if chosen.alone else workload.peers
            for size, found, checked in compare(workload, sizes, peers, folder, chosen.limit):
                results[workload.name, size] = found
                unchecked += [f"{workload.name} at {size:,}"] * (not checked)
    print(f"\nAll answers agree. Those with nothing to be compared with: {', '.join(unchecked) or 'none'}.")
    if not chosen.alone:
        print("\nThe faster of Storm and icepool, over pcoh, in process:\n")
        print(report.ratios(results, chosen.limit, without=["storm-minimised"]))
        print("\nThe same where Storm may minimise first:\n", report.ratios(results, chosen.limit), sep="\n")
    if "start-up" in chosen.names:
        print(f"\n{start_up(chosen.limit)}")
    if "equivalences" in chosen.names:
        _, output = python(["-m", "benchmarks.equivalences", 10 if chosen.quick else 100], 10 * chosen.limit)
        print(f"\n{output.decode()}", end="")


if __name__ == "__main__":
    main()
