"""One measurement, in a process of its own: `python -m benchmarks.worker TOOL WORKLOAD SIZE FOLDER [--warm]`.

It prints the seconds, the memory and a digest of the answer as JSON.
"""

import gc
import hashlib
import json
import resource
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.suite import WORKLOADS

# A warm measurement is the best of several, within about so many seconds.
PATIENCE = 1.0
MOST_BATCHES = 5
# The clock of CPU time may tick only every few milliseconds, so a short run is repeated for this long and averaged.
BATCH = 0.1


def digest(answer):
    """Equal for equal answers, whatever the class of their rationals."""
    found = hashlib.sha256()
    for part in answer:
        if isinstance(part, list | str):
            found.update((part if isinstance(part, str) else digest(part)).encode())
        else:
            found.update(f"{int(part.numerator):x}/{int(part.denominator):x};".encode())
    return found.hexdigest()


def write_programs(workload, size, folder):
    paths = []
    for name, text in workload.files(size).items():
        paths.append(Path(folder, f"{size}-{name}"))
        paths[-1].write_text(text, encoding="utf-8")
    return paths


def solver(tool, workload, size, folder):
    """The call that is timed, and the function that makes its numbers comparable."""
    if tool == "formula":
        return partial(getattr(import_module("benchmarks.answers"), workload.name), size), lambda number: number
    module = import_module(f"benchmarks.with_{tool.removesuffix('-minimised')}")
    if tool == "pcoh":
        return partial(getattr(module, workload.question), size, *write_programs(workload, size, folder)), module.exact
    options = {"minimise": True} if tool.endswith("-minimised") else {}
    return partial(getattr(module, workload.name), size, **options), module.exact


def megabytes(usage):
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def forget(tool):
    """No run may gain from an earlier one."""
    if tool == "pcoh":
        sys.modules["sympy"].core.cache.clear_cache()
        import_module("pcoh.semantics.compiler.machine").compiled.cache_clear()


def measure(tool, workload, size, folder, warm):
    solve, exact = solver(tool, workload, size, folder)
    if warm:
        for library in import_module("benchmarks.with_pcoh").LIBRARIES if tool == "pcoh" else ():
            import_module(library)
        solver(tool, workload, workload.small, folder)[0]()
    before, times, spent = megabytes(resource.getrusage(resource.RUSAGE_SELF)), [], 0
    while not times or (warm and spent < PATIENCE and len(times) < MOST_BATCHES):
        runs, seconds, answer = 0, 0, None
        gc.collect()
        while not runs or (warm and seconds < BATCH):
            answer = None
            forget(tool)
            start = time.process_time()
            answer = solve()
            runs, seconds = runs + 1, seconds + time.process_time() - start
        times.append(seconds / runs)
        spent += seconds
    finished, peak = time.process_time(), megabytes(resource.getrusage(resource.RUSAGE_SELF))
    found = {"seconds": min(times), "megabytes": peak - before, "digest": digest(map(exact, answer))}
    return found | {"checking": time.process_time() - finished}


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    tool, name, size, folder, *flags = sys.argv[1:]
    print(json.dumps(measure(tool, WORKLOADS[name], int(size), folder, "--warm" in flags)))
