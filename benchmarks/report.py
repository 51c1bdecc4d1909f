"""The results as Markdown."""

from statistics import geometric_mean

from benchmarks.processes import Measurement
from benchmarks.suite import WORKLOADS

HEADING = (
    "| workload | size | tool | in process, s | MB | whole command, s | MB | ÷ pcoh |\n"
    "| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |"
)


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:#.2g}".rstrip(".") if number < 10 else f"{number:.0f}"


def row(name, size, tool, results, limit):
    """A result is a Measurement, or None for a tool that passed the limit."""
    found, ours = results[tool], results["pcoh"]
    if found is None:
        cells = [
            "",
            "",
            f"> {limit}",
            "",
            f"> {figure(_seconds(found, limit) / ours.in_process.seconds)}" if ours else "",
        ]
    else:
        costs = found.in_process, found.command
        cells = [cell for cost in costs for cell in (figure(cost.seconds), f"{cost.megabytes:,.0f}")]
        cells.append(figure(found.in_process.seconds / ours.in_process.seconds) if ours and tool != "pcoh" else "")
    return f"| {name} | {size:,} | {tool} | {' | '.join(cells)} |"


def _seconds(found: Measurement | None, limit):
    """One second of the limit is allowed for starting up."""
    return found.in_process.seconds if found else limit - 1


def ratios(results, limit, without=()):
    """The time of the fastest peer over pcoh's, for each workload and size that has both."""
    lines, found = [], []
    for name in WORKLOADS:
        cells = []
        for (workload, size), tools in results.items():
            peers = [tool for tool in tools if tool not in ("pcoh", *without)]
            if workload == name and peers and tools["pcoh"]:
                best = min(peers, key=lambda tool: _seconds(tools[tool], limit))
                found.append(_seconds(tools[best], limit) / tools["pcoh"].in_process.seconds)
                cells.append(f"{'' if tools[best] else '> '}{figure(found[-1])}× at {size:,}")
        lines += [f"- {name}: {', '.join(cells)}"] * bool(cells)
    return "\n".join([*lines, f"- geometric mean: {figure(geometric_mean(found))}×"]) if found else "- none"
