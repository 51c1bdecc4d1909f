"""One function a command. Each gives the text to print and the exit status."""

import json
import os
import sys
from argparse import Namespace
from typing import Any

from pcoh.api import entry
from pcoh.api.ground import GroundResult
from pcoh.api.subject import settings_in
from pcoh.errors import PcohError, abridged
from pcoh.semantics.syntax import Program, load, parse, read
lazy from pcoh.plots.choice import plot

type Output = tuple[str, int]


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
            programs.append(read(sys.stdin.buffer, "<stdin>", language))
        else:
            programs.append(load(text, options.lang))
    return programs


def _keywords(options: Namespace) -> dict[str, Any]:
    limits = {name: getattr(options, name) for name in ("budget", "digits") if name in options}
    return {"set": settings_in(options.set), **limits}


def _shown(result: Any, options: Namespace, **query: Any) -> str:
    if options.json:
        text = json.dumps(result.to_json(**query), indent=2, ensure_ascii=False)
    elif getattr(options, "latex", False):
        text = f"\\ensuremath{{{result.report(**query).latex()}}}"
    else:
        text = result.report(**query).text()
    if getattr(options, "plot", None) is not None or getattr(options, "picture", None):
        _save_picture(result, options)
    return text


def _save_picture(result: Any, options: Namespace) -> None:
    if options.plot is None:
        raise PcohError("--picture says which picture --plot FILE saves; give both")
    files = [text for kind, text in options.sources if kind == "file" and text != "-"]
    if os.path.exists(options.plot) and any(os.path.samefile(options.plot, file) for file in files):
        raise PcohError(f"--plot would overwrite the program `{abridged(options.plot)}`")
    plot(result, options.picture).save(options.plot)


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
    [program], keywords = _programs(options, 1), _keywords(options)
    if options.equations:
        output = _shown(entry.equations(program, **keywords), options), 0
    else:
        result = entry.denote(program, normalize=options.normalize, reading=options.reading, **keywords)
        output = _queried(result, options)
    if options.certificate is not None:
        entry.certify(program, options.certificate, **keywords)
    return output


def prob(options: Namespace) -> Output:
    result = entry.prob(*_programs(options, 1), steps=options.steps, normalize=options.normalize, **_keywords(options))
    return _queried(result, options)


def adequacy(options: Namespace) -> Output:
    result = entry.adequacy(*_programs(options, 1), **_keywords(options))
    return _shown(result, options), int(result.verdict == "violated")


def invariance(options: Namespace) -> Output:
    result = entry.invariance(*_programs(options, 1), entries=options.entries, **_keywords(options))
    return _shown(result, options), int(result.verdict == "violated")


def explain(options: Namespace) -> Output:
    result = entry.explain(*_programs(options, 1), **_keywords(options))
    return result.report().latex_paragraphs() if options.latex and not options.json else _shown(result, options), 0


def verify(options: Namespace) -> Output:
    result = entry.verify(options.file)
    return _shown(result, options), int(not result)


def equiv(options: Namespace) -> Output:
    left, right = _programs(options, 2)
    verdict = entry.equivalent(left, right, **_keywords(options))
    return _shown(verdict, options), {"equivalent": 0, "distinguished": 1, "unknown": 3}[verdict.verdict]


def testing(options: Namespace) -> Output:
    [program] = _programs(options, 1)
    terms = entry.testing_terms(program, options.at)
    texts = {name: str(getattr(terms, name)) for name in ("play", "test") if options.only in (None, name)}
    if options.json:
        return json.dumps(texts, indent=2, ensure_ascii=False), 0
    return texts[options.only] if options.only else str(terms), 0


def translate(options: Namespace) -> Output:
    text = str(entry.translate(*_programs(options, 1), **_keywords(options)))
    return json.dumps({"program": text}, ensure_ascii=False) if options.json else text, 0


def run(options: Namespace) -> Output:
    [program] = _programs(options, 1)
    return _shown(
        entry.run(program, options.runs, seed=options.seed, steps=options.steps, **_keywords(options)), options
    ), 0
