"""One function a command. Each gives the text to print and the exit status."""

import json
import sys
from argparse import Namespace
from typing import Any

from pcoh.api import entry
from pcoh.api.ground import GroundResult
from pcoh.errors import PcohError, abridged
from pcoh.semantics.syntax import Program, load, parse, parse_bytes

Output = tuple[str, int]


def _programs(options: Namespace, count: int) -> list[Program]:
    if len(options.sources) != count:
        wanted = "one program: a FILE, - or -e TERM" if count == 1 else "two programs, each a FILE, - or -e TERM"
        raise PcohError(f"`{options.command}` takes {wanted}; it was given {len(options.sources)}")
    language = options.lang or "ppcf"
    programs = []
    for kind, text in options.sources:
        if kind == "term":
            programs.append(parse(text, "<term>", language))
        elif text == "-":
            programs.append(parse_bytes(sys.stdin.buffer.read(), "<stdin>", language))
        else:
            programs.append(load(text, options.lang))
    return programs


def _keywords(options: Namespace) -> dict[str, Any]:
    settings = {}
    for setting in options.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise PcohError(f"--set takes NAME=VALUE, as in --set p=1/3, not `{abridged(setting)}`")
        if name.strip() in settings:
            raise PcohError(f"--set gives `{abridged(name)}` two values")
        settings[name.strip()] = value
    limits = {name: getattr(options, name) for name in ("budget", "digits") if name in options}
    return {"set": settings, **limits}


def _shown(result: Any, options: Namespace, **query: Any) -> str:
    if options.json:
        return json.dumps(result.to_json(**query), indent=2, ensure_ascii=False)
    report = result.report(**query)
    return str(report.latex() if getattr(options, "latex", False) else report.text())


def _queried(result: Any, options: Namespace) -> Output:
    statistics = [name for name in ("mean", "variance") if getattr(options, name)]
    order = getattr(options, "series", None)
    if isinstance(result, GroundResult):
        if order is not None:
            raise PcohError(f"--series is for a function, and this is a {result.type}", result.program.span)
        return _shown(result, options, at=options.at, statistics=statistics), 0
    if statistics:
        raise PcohError(f"only a closed program that returns a number has a {statistics[0]}", result.program.span)
    return _shown(result, options, at=options.at, order=order), 0


def denote(options: Namespace) -> Output:
    if options.equations:
        return _shown(entry.equations(*_programs(options, 1), **_keywords(options)), options), 0
    return _queried(entry.denote(*_programs(options, 1), normalize=options.normalize, **_keywords(options)), options)


def prob(options: Namespace) -> Output:
    result = entry.prob(*_programs(options, 1), steps=options.steps, normalize=options.normalize, **_keywords(options))
    return _queried(result, options)


def adequacy(options: Namespace) -> Output:
    result = entry.adequacy(*_programs(options, 1), **_keywords(options))
    return _shown(result, options), int(result.verdict == "violated")


def equiv(options: Namespace) -> Output:
    left, right = _programs(options, 2)
    verdict = entry.equivalent(left, right, **_keywords(options))
    text = _shown(verdict, options) if options.json else str(verdict)
    return text, {"equivalent": 0, "distinguished": 1, "unknown": 3}[verdict.verdict]


def translate(options: Namespace) -> Output:
    text = str(entry.translate(*_programs(options, 1), **_keywords(options)))
    return json.dumps({"program": text}, ensure_ascii=False) if options.json else text, 0


def run(options: Namespace) -> Output:
    [program] = _programs(options, 1)
    return _shown(
        entry.run(program, options.runs, seed=options.seed, steps=options.steps, **_keywords(options)), options
    ), 0
