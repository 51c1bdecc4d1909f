"""A whole procedure as one Python function, for `algebra.chains.runs`: a routine, which calls and gets results.

One that draws is written in stages. A stage is a site after a draw, with the weight of each of its states. All that
lead to it come before it, so runs merge just as they do in a table.
"""

from contextlib import suppress
from itertools import chain

from pcoh.algebra.chains.shares import Declined, Overdrawn
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.compiler.sites import Site
from pcoh.semantics.compiler.usage import is_safe
from pcoh.semantics.compiler.writer import Linker, Source, Writer

_LARGEST = 400
_DEEPEST = 60
_LONGEST_FUSED = 12
_WIDEST_CONSTANT = 1024


def routine_source(site: Site, linker: Linker) -> Source:
    """For the entry of a procedure. Raises Declined where a table does better."""
    if site.procedure.body.size > _LARGEST:
        raise Declined
    writer = (_Deterministic if linker.sites.is_deterministic(site.procedure) else _Drawing)(site, linker)
    writer.body(site)
    return writer.source("state, run")


class _Deterministic(Writer):
    def __enter__(self) -> None:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise Declined

    def body(self, site: Site) -> None:
        self.returning(site.block)

    def returning(self, block: f.Block) -> None:
        self.statements(block.statements)
        match step := block.tail:
            case f.Return(value):
                self.line(f"return {self.name(value)}")
            case f.Jump() | f.Enter():
                self.line(f"return {self.result(step)}")
            case f.If() | f.Case():
                for branch in self.branches(step):
                    self.returning(branch)
            case _:
                self.line("return")

    def assign(self, target: str, step: f.Step) -> None:
        if isinstance(step, f.Jump):
            missing = f"({target} := known(c := {self.callee(step)})) is None"
            with self.under(f"if {missing} and ({target} := {self.miss(step)}) is None"):
                self.give_up()
        elif isinstance(step, f.Enter):
            with self.under(f"if ({target} := {self.result(step)}) is None"):
                self.give_up()
        elif isinstance(step, f.Omega):
            self.give_up()
        else:
            super().assign(target, step)

    def result(self, step: f.Jump | f.Enter) -> str:
        if isinstance(step, f.Enter):
            return f"run.enter({self.callee(step)}, {isinstance(self, _Drawing)})"
        return f"{self.miss(step)} if (r := known(c := {self.callee(step)})) is None else r"

    def miss(self, step: f.Jump) -> str:
        return "run.call(c)" if self.sites.is_deterministic(step.procedure) else "run.shares(c)"

    def give_up(self) -> None:
        self.line("return")


class _Drawing(_Deterministic):
    """Stage i has the numerators ni over di, and stage 0 has the results. So far, t moves have been made.

    The code before all stages makes one draw at most.
    """

    def __init__(self, site: Site, linker: Linker) -> None:
        super().__init__(site, linker)
        self.fixed = set(site.variables)
        self.stages: dict[Site | None, int] = {None: 0}
        self.unwritten: list[Site] = []
        # The stage that is being written.
        self.stage = 0

    def body(self, site: Site) -> None:
        self.block(site.block, 0, None)
        # A site is noted before those that lead to it.
        while self.unwritten:
            stage = self.unwritten.pop()
            i = self.stage = self.stages[stage]
            with self.under(f"for {self.key(stage)}, w in n{i}.items()"):
                self.block(stage.block, stage.start, stage.then)
        self.lines[1:1] = [f" n{i} = {{}}; d{i} = t = 1" for i in self.stages.values()]
        self.line("return Shares(n0, d0, t)")

    def give_up(self) -> None:
        if self.stage:
            self.line("if not run.suspended: continue")
        self.line("return")

    def key(self, stage: Site) -> str:
        varying: list[Variable] = [x for x in stage.variables if x not in self.fixed]
        return self.name(varying[0]) if len(varying) == 1 else f"({self.listed(varying)})"

    def draws(self, step: f.Step) -> bool:
        return not f.is_total(step) and any(
            not self.sites.is_deterministic(s.procedure)
            if isinstance(s, f.Jump)
            else isinstance(s, (f.Effect, f.Enter))
            for s in chain([step], *map(f.walk, f.blocks(step)))
        )

    def block(self, block: f.Block, start: int, then: Site | None) -> None:
        for index, statement in enumerate(block.statements[start:], start):
            if self.draws(statement.step):
                rest = self.sites.after(self.procedure, block, index, then)
                if not _is_fused(rest):
                    self.stages[rest] = len(self.stages)
                    self.unwritten.append(rest)
                return self.tail(statement.step, rest)
            self.statements([statement])
        return self.tail(block.tail, then)

    def tail(self, step: f.Step, then: Site | None) -> None:
        if isinstance(step, f.Omega):
            self.give_up()
        elif not self.draws(step):
            self.assign(self.received(then), step)
            self.add(None, then)
        elif isinstance(step, (f.If, f.Case)):
            for block in self.branches(step):
                self.block(block, 0, then)
        elif isinstance(step, f.Effect):
            self.add(self.effect(step), then)
        else:
            assert isinstance(step, (f.Jump, f.Enter))
            self.call(step, then)

    def effect(self, step: f.Effect) -> str:
        if step.name not in ("flip", "rand"):
            raise Declined
        if isinstance(argument := step.arguments[0], Constant) and is_safe(step.name, step.arguments):
            with suppress(Overdrawn):
                return self.constant(self.linker.draw(step, argument.value, _WIDEST_CONSTANT))
        self.line(f"v = draw({self.constant(step)}, {self.name(argument)}, run.most)")
        return "v"

    def call(self, step: f.Jump | f.Enter, then: Site | None) -> None:
        # A table multiplies polynomials for a sum, and follows tail calls forwards with no weights of their own.
        if self.sites.is_additive(then) if then else self.stage and (isinstance(step, f.Jump) or step.arguments):
            raise Declined
        if then is None and isinstance(step, f.Jump):
            return self.line(f"return {self.result(step)}")
        self.assign("v", step)
        return self.add("v", then)

    def received(self, site: Site | None) -> str:
        return self.name(site.variables[-1]) if site else "r"

    def add(self, shares: str | None, then: Site | None) -> None:
        """Passes on each value of the `shares`, or else the one that has been assigned."""
        stage = then
        while stage and _is_fused(stage):
            stage = stage.then
        i = self.stages[stage]
        if self.stage:
            moves, below = (f"len({shares}.numerators)", f" * {shares}.denominator") if shares else ("1", "")
            self.line(f"if (t := t + {moves}) > run.most: raise Overdrawn")
            self.line(f"if (q := d{self.stage}{below}) == d{i} or not n{i} and q < LARGEST: d{i} = q; m = w")
            self.line(f"else: d{i} = widen(n{i}, d{i}, q); m = d{i} // q * w")
        elif shares:
            self.line(f"d{i} = {shares}.denominator; t = len({shares}.numerators)")
        if shares is None:
            return self.arrive(then, "m" if self.stage else "1")
        with self.under(f"for {self.received(then)}, n in {shares}.numerators.items()"):
            return self.arrive(then, "m * n" if self.stage else "n")

    def arrive(self, site: Site | None, numerator: str) -> None:
        key = self.received(site)
        while site and _is_fused(site):
            self.statements(site.block.statements[site.start :])
            tail, site = site.block.tail, site.then
            if site is None and isinstance(tail, f.Return):
                key = self.name(tail.value)
            else:
                self.assign(key := self.received(site), tail)
        if site and self.key(site) != key:
            self.line(f"r = {self.key(site)}")
            key = "r"
        numerators = f"n{self.stages[site]}"
        self.line(f"{numerators}[{key}] = {numerators}[{key}] + {numerator} if {key} in {numerators} else {numerator}")


def _is_fused(site: Site) -> bool:
    """Whether a site is short and only computes a value, so that it needs no stage."""
    steps = site.block.steps()[site.start :]
    return all(map(f.is_total, steps)) and sum(map(f.size, steps)) <= _LONGEST_FUSED
