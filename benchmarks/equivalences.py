"""How fast the equivalence cases are decided, and how many random pairs are not. The argument is their number."""

import statistics
import sys
import time
import tomllib
from collections import Counter

from hypothesis import HealthCheck, given, settings

import pcoh
from benchmarks.processes import ROOT
from tests.proofs.equivalence_pairs import pairs


def _seconds(left, right, language):
    start = time.process_time()
    verdict = pcoh.equivalent(left, right, language=language).verdict
    return time.process_time() - start, verdict


def cases():
    found = tomllib.loads((ROOT / "tests/cases/equivalence.toml").read_text(encoding="utf-8")).values()
    listed = [(case["left"], case["right"], case.get("language")) for case in found if "verdict" in case]
    _seconds(*listed[0])
    times = [_seconds(*case)[0] for case in listed]
    median, longest = statistics.median(times), max(times)
    return f"The {len(times)} equivalence cases take {median:.3f} s at the median, and {longest:.2f} s at most."


def random_pairs(count, recursion):
    verdicts = Counter()

    @settings(max_examples=count, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(pairs(recursion=recursion))
    def decide(pair):
        language, _, left, right = pair
        verdicts[_seconds(left, right, language)[1]] += 1

    decide()
    shares = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("equivalent", "distinguished", "unknown"))
    return f"Of {verdicts.total()} random pairs {'with' if recursion else 'without'} recursion: {shares}."


if __name__ == "__main__":
    print(cases(), flush=True)
    for recursion in False, True:
        print(random_pairs(int(sys.argv[1]), recursion), flush=True)
