"""What can be typed after `pcoh`."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any
lazy from importlib.metadata import version

from pcoh.algebra.budget import Budget


class _Source(Action):
    """Files and `-e` terms, in the order that they were typed."""

    def __call__(self, parser: ArgumentParser, options: Namespace, values: Any, option: str | None = None) -> None:
        options.sources = [*options.sources, *([("term", values)] if option else (("file", v) for v in values))]


class _Version(Action):
    def __call__(self, parser: ArgumentParser, options: Namespace, values: Any, option: str | None = None) -> None:
        print("pcoh", version("pcoh"))
        parser.exit()


def read_options(arguments: Sequence[str] | None) -> Namespace:
    top = parser()
    # argparse leaves over a second file that comes after an option.
    options, rest = top.parse_known_args(arguments)
    if rest and ("sources" not in options or any(word.startswith("-") and word != "-" for word in rest)):
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    options.sources = [*getattr(options, "sources", ()), *(("file", word) for word in rest)]
    return options


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="pcoh", description="Exact semantics of probabilistic programs.")
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, solves: bool = True) -> ArgumentParser:
        each = commands.add_parser(name, help=summary, description=summary)
        each.set_defaults(sources=[])
        each.add_argument("files", nargs="*", action=_Source, metavar="FILE", help="a program, or - for standard input")
        each.add_argument("-e", action=_Source, metavar="TERM", help="a program given inline")
        each.add_argument("--lang", choices=("ppcf", "cbv", "cbpv"), help="its language (default: by suffix, or ppcf)")
        each.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="give a parameter a value")
        each.add_argument("--json", action="store_true", help="print JSON")
        if solves:
            budget = f"states to visit before settling for bounds (default: {Budget.states})"
            digits = f"digits of a value that is not exact (default: {Budget.digits})"
            each.add_argument("--budget", type=int, metavar="STATES", help=budget)
            each.add_argument("--digits", type=int, metavar="N", help=digits)
        return each

    denote = command("denote", "the denotation ⟦M⟧")
    prob = command("prob", "the probability of each result, from the reduction rules alone")
    for each in denote, prob:
        each.add_argument("--at", action="append", default=[], metavar="POINT", help="only the entry at a web point")
        each.add_argument("--mean", action="store_true", help="the expected result, given that the program returns")
        each.add_argument("--variance", action="store_true", help="the variance, given that the program returns")
        each.add_argument("--normalize", action="store_true", help="divide by the mass")
        each.add_argument("--latex", action="store_true", help="print LaTeX")
        each.add_argument("--plot", metavar="FILE", help="also save a picture, as .png, .svg or .pdf")
        each.add_argument("--picture", metavar="KIND", help="which picture, if not the one that fits")
    reading = "eager (the default): scores weigh the measure; lazy: a distribution on (weight, result)"
    denote.add_argument("--reading", choices=("eager", "lazy"), default="eager", help=reading)
    denote.add_argument("--series", type=int, metavar="N", help="a function's power series up to degree N")
    denote.add_argument("--equations", action="store_true", help="the equations whose least solution it is")
    denote.add_argument("--certificate", metavar="OUT", help="also write a proof that `pcoh verify` can check")
    prob.add_argument("--steps", type=int, metavar="N", help="stop after N steps")
    command("adequacy", "compare ⟦M⟧ with Prob∞")
    invariance = command("invariance", "compare ⟦M⟧ with Σ Prob(M, N)·⟦N⟧, at any type")
    entries = "how many non-zero entries to compare where there is no closed form (default: 30)"
    invariance.add_argument("--entries", type=int, default=30, metavar="N", help=entries)
    explain = command("explain", "derive ⟦M⟧ step by step")
    explain.add_argument("--latex", action="store_true", help="print LaTeX")
    verify = commands.add_parser("verify", help="check a certificate", description="check a certificate")
    verify.add_argument("file", metavar="FILE", help="what `pcoh denote --certificate` wrote")
    verify.add_argument("--json", action="store_true", help="print JSON")
    command("equiv", "decide whether two programs are contextually equivalent")
    testing = command("testing", "print the terms that play a web point and test for it", solves=False)
    testing.add_argument("--at", required=True, metavar="POINT", help="a web point of the program's type")
    testing.add_argument("--only", choices=("play", "test"), help="print one of the two, as a program that can be run")
    command("translate", "print a program as pCBPV", solves=False)
    run = command("run", "sample runs of a program", solves=False)
    run.add_argument("-n", "--runs", type=int, default=1000, metavar="N", help="how many (default: 1000)")
    run.add_argument("--seed", type=int, default=0, metavar="N", help="the seed (default: 0)")
    run.add_argument(
        "--steps", type=int, metavar="N", help="steps a run may take (default: 100000, fewer once runs are cut)"
    )
    return top
