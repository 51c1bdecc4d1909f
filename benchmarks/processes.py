"""Running a tool on a workload. All times are CPU seconds, so that a busy machine disturbs them little."""

import json
import os
import resource
import signal
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile

from benchmarks.worker import megabytes, write_programs

ROOT = Path(__file__).parent.parent
# Past this a peer's first run is its time in process too: warming up would change nothing that matters.
LONG = 1.0
ROUNDS = 5
COMMANDS = {
    "truth": ["denote", "--at", "true"],
    "posterior": ["denote", "--normalize", "--at", "true"],
    "outcomes": ["denote"],
    "mass": ["denote"],
    "mean": ["denote", "--mean"],
    "generating_function": ["denote"],
    "limit": ["prob", "--at", "true"],
    "equivalence": ["equiv"],
}


class OverLimit(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Measurement:
    in_process: Cost
    command: Cost
    digest: str


def python(arguments, limit):
    """The cost and the output of a Python process, which is stopped after `limit` seconds."""

    def restrict():
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with TemporaryFile() as output:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], cwd=ROOT, stdout=output, preexec_fn=restrict)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode == -signal.SIGXCPU:
            raise OverLimit
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        # The memory of this process would count towards that of its later children, so it reads no long answer.
        output.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, megabytes(usage)), output.read(1 << 16)


def work(tool, workload, size, folder, limit, *flags):
    cost, output = python(["-m", "benchmarks.worker", tool, workload.name, size, folder, *flags], limit)
    found = json.loads(output.splitlines()[-1])
    whole = Cost(cost.seconds - found["checking"], cost.megabytes)
    return Measurement(Cost(found["seconds"], found["megabytes"]), whole, found["digest"])


def _command(workload, size, folder):
    if workload.question == "coefficient":
        words = ["denote", "--at", f"[{', '.join(['()'] * size)}] -> ()"]
    else:
        words = COMMANDS[workload.question]
    return ["-m", "pcoh", words[0], *write_programs(workload, size, folder), *words[1:]]


def measure(tool, workload, size, folder, limit):
    """The whole command is `pcoh` itself where it can ask the question, and otherwise a script that does."""
    if tool == "pcoh" and workload.files(workload.small):
        command, _ = python(_command(workload, size, folder), limit)
    else:
        cold = work(tool, workload, size, folder, limit)
        if tool != "pcoh" and cold.in_process.seconds > LONG:
            return cold
        command = cold.command
    warm = work(tool, workload, size, folder, limit + 5, "--warm")
    return Measurement(warm.in_process, command, warm.digest)


def in_turns(results, workload, size, folder, limit):
    """The results, with the short ones at their best of several rounds.

    A shared machine can be far slower for seconds on end, which would decide a close race that is run only once.
    """
    best = {tool: found for tool, found in results.items() if found and found.in_process.seconds < LONG}
    for _ in range(ROUNDS - 1 if len(best) > 1 else 0):
        for tool, found in best.items():
            cost = work(tool, workload, size, folder, limit + 5, "--warm").in_process
            if cost.seconds < found.in_process.seconds:
                best[tool] = replace(found, in_process=cost)
    return results | best
