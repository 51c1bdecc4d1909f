"""Closing a program into a finite grammar.

Every edge is an equation between meanings, and every cycle of edges takes a step of the program or of a draw, so the
least solution of the grammar is the meaning of the program. Which states get hidden or guessed only decides whether
the search ends.
"""

from collections.abc import Callable, Iterable, Set
from functools import partial
from itertools import count
from math import gcd
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State
from pcoh.algebra.chains.table import Memo, Table
from pcoh.algebra.rational import Weight
from pcoh.errors import PcohError
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.usage import is_safe
from pcoh.semantics.syntax.types import is_ground
from pcoh.semantics.unbounded.grammar import Factor, Grammar, Node, Nonterminal, Path, Shape, innermost, lineage
from pcoh.semantics.unbounded.guesses import expect, guesses, narrowed
from pcoh.semantics.unbounded.machine import SymbolicMachine, TooLarge, call, never, residue, variables
from pcoh.semantics.unbounded.symbolic import EXPECT, GUESS, HOLE, PART, SPLIT, YIELD, Draw, Need, Var, number
from pcoh.semantics.unbounded.thresholds import is_threshold, operand_equations, verdicts
from pcoh.semantics.unbounded.windows import Windows

# A task here takes about as long as this many states of a plain table.
STATES_PER_TASK = 8
# A draw that is made of draws of the same call, this many times over, is opened rather than passed on.
_DEEPEST_LINEAGE = 3
_MOST_FRAMES = 40
_MOST_VARIABLES = 200
_LONGEST_NUMBER = 1 << 14
# The states that a plain table may spend on one call: this many, or else at most this fraction of the budget
# and this multiple of the useful work so far.
_FIRST_TRY = 500
_TRY_SHARE = 16
_TRY_FACTOR = 4
# The serial number of the one new draw of an edge. Others that it brings are negative, and those of a node are not.
_NEW = 1 << 30


class _Stale(Exception):
    """Something has been learnt that the grammar so far did not use."""


class Search:
    def __init__(self, program: c.Core) -> None:
        self.machine = SymbolicMachine(program)
        self._windows = Windows(self.machine)
        self._fallible = not all(is_safe(effect.name, effect.arguments) for effect in program.effects)
        self._shapes: dict[object, Shape] = {}
        # The frames that have been seen to pile up.
        self._guessing: set[Any] = set()
        self._memo: Memo = {}
        # For each head, the number of states within which a plain table did not solve a call of it.
        self._tried: dict[Any, int] = {}
        self._work = self._wasted = self._limit = 0
        # Whether comparisons with large constants are made from series.
        self._series = True
        self.grammar = Grammar()
        self.start = self.machine.start()

    @property
    def work(self) -> int:
        """In states of a plain table."""
        return self._work + self.grammar.work + self.machine.work + self.machine.plain.work

    def explore(self, start: State, states: int) -> Node | None:
        """The node of `start` in a whole grammar, or None if the work passes `states` first. It can be resumed."""
        if self._tried and states >= _TRY_SHARE * self._limit:
            # Calls that were too large for a plain table may be small by now.
            self.forget()
        self._limit = states
        while True:
            root, tasks = self._node(start), self.grammar.tasks
            try:
                while tasks or self._thresholds():
                    if self.work > states:
                        return None
                    task, argument = tasks.popleft()
                    self._work += STATES_PER_TASK
                    task(argument)
                return root
            except _Stale:
                self.forget()
            except PcohError:
                if self._guessing:
                    raise Exhausted("an error may be reached after a walk returns") from None
                raise

    def _thresholds(self) -> bool:
        """Goes on with a comparison that waited for its draws to be whole, and says whether there was one.

        A draw that depends on such a comparison was not whole after all, and then the search starts again without them.
        """
        grammar = self.grammar
        try:
            if grammar.waiting:
                node = grammar.waiting.pop()
                counting = grammar.decided[node] = operand_equations(node.state)
                self._work += counting.size * STATES_PER_TASK
                for verdict, weight in verdicts(node.state, counting).items():
                    grammar.tasks.append((partial(self._edge, node, held=(), weight=weight), (RETURN, verdict)))
                return True
            if all(operand_equations(node.state) == counting for node, counting in grammar.decided.items()):
                return False
        except Exhausted:
            pass
        self._series = False
        raise _Stale

    def forget(self) -> None:
        """Starts a new grammar. What has been learnt stays."""
        self._work += self.grammar.work
        self.grammar = Grammar()

    def _canonical(self, state: State) -> tuple[State, object, list[Draw], list[Draw]]:
        """The state with draws and guesses numbered in order, its key, and its draws as they were and are named."""
        found = variables(state)
        if len(found) > _MOST_VARIABLES:
            raise TooLarge
        self._work += 4 * len(found)
        owned = list(dict.fromkeys(x[:2] for x in found if x.is_drawn or x.origin is GUESS))
        if any(serial != position for position, (_, serial) in enumerate(owned)):
            serials = {draw: position for position, draw in enumerate(owned)}
            renaming = {x: Var(x.origin, serials[x[:2]], x.part) for x in found if x[:2] in serials}
            state = self.machine.substitute(state, renaming.get)
        before = [draw for draw in owned if draw[0] is not GUESS]
        after = [(origin, position) for position, (origin, _) in enumerate(owned) if origin is not GUESS]
        return state, (state, *_kinds(state, 0)), before, after

    def _node(self, state: State) -> Node:
        return self._intern(state)[0]

    def _intern(self, state: State) -> tuple[Node, list[Draw]]:
        state, key, before, after = self._canonical(state)
        node = self.grammar.nodes.get(key)
        if node is None:
            node = self.grammar.nodes[key] = Node(state, after)
            self.grammar.tasks.append((self._expand, node))
        return node, before

    def _edge(
        self, node: Node, state: State, held: Iterable[Draw], weight: Weight = ONE, paid: tuple[Factor, ...] = ()
    ) -> None:
        """Those of the draws `held` that the state does not mention are weighed by their mass."""
        target, kept = self._intern(state)
        self._work += STATES_PER_TASK // 2
        self.grammar.edge(node, weight, (*paid, *(draw[0] for draw in held if draw not in kept)), target)

    def _step(self, state: State) -> Moves:
        if state[0] is EXPECT:
            return expect(self.machine, state)
        moves: Moves = state[0](state)
        return moves

    def _attempt(self, state: State) -> Moves | Need:
        """The moves of the innermost state, or what they need."""
        state = innermost(state)
        try:
            return self._step(state)
        except Need as need:
            self._work += STATES_PER_TASK
            if self._windows.learn(state, self._step):
                raise _Stale from None
            # Its traceback would keep the frames of all callers, with their tables, until the collector runs.
            return need.with_traceback(None)

    def _expand(self, node: Node) -> None:
        state = node.state
        head = state[0]
        if head is RETURN or head is YIELD or head is PART:
            self._finish(node)
        elif head is SPLIT:
            self._open(node, (residue, *state[1:]), node.draws[0])
        elif self._series and is_threshold(state):
            self.grammar.waiting.append(node)
        elif isinstance(moves := self._attempt(state), Need):
            self._unblock(node, moves)
        elif head is CALL:
            self._call(node, state[1], state[2], partial(call, frame=state[2]))
        elif not self._summarise(node, None):
            site = self.machine.site_of.get(head)
            lazy = site is not None and self.machine.flow.slots[site.procedure].unbounded
            for target, weight in moves:
                if target[0] is CALL:
                    target = call(target[1], target[2])
                elif lazy and target[0] is RETURN:
                    target = (YIELD, target[1])
                self._edge(node, target, node.draws, weight)

    def _finish(self, node: Node) -> None:
        if node.state[0] is PART:
            state, parts = node.state[:2], node.state[2:]
        else:
            state, parts = self._windows.shape(node.state)
        state, key, _, draws = self._canonical(state)
        shape = self._shapes.setdefault((key, len(parts)), Shape(state, len(parts), draws))
        self.grammar.finish(node, shape, parts)

    def _unblock(self, node: Node, need: Need) -> None:
        state = node.state
        if state[0] is not CALL:
            return self._refine(node, need, *term) if (term := need.own()) else self._finish(node)
        _, callee, frame = state
        if frame[0] is EXPECT and frame[2][0] is EXPECT and not isinstance(moves := self._attempt(frame[2]), Need):
            # Guesses that are already known to fit or not must not pile up.
            frames = [(*frame[:2], body) for body, _ in moves] or [(never,)] * self._fallible
            for simpler in frames:
                self._edge(node, (CALL, callee, simpler), node.draws)
            return None
        if self._advance(node, need, callee, frame, partial(call, frame=frame)):
            return None
        if frame[0] is EXPECT and (body := frame[2])[0] is not RETURN and body[0] is not YIELD:
            # The call has to wait, but the body can go on.
            others, resume = (callee, frame[1]), lambda rest: (CALL, callee, (*frame[:2], rest))
            if self._advance(node, self._attempt(body), body, others, resume):
                return None
        site = self.machine.site_of.get(frame[0])
        if site and not {x for x, _ in need.terms}.intersection(variables(frame)):
            if frame[0] in self._guessing:
                for pattern in guesses(site.variables[-1].type, count(-1, -1)):
                    self._edge(node, (CALL, callee, (EXPECT, pattern, (*frame, pattern))), node.draws)
                if self._fallible:
                    # Even if no guess comes to anything, the call has to be made, for its errors.
                    self._edge(node, (CALL, callee, (never,)), node.draws)
                return None
            while callee[0] is CALL:
                if callee[2][0] is frame[0]:
                    self._guessing.add(frame[0])
                    raise _Stale
                callee = callee[1]
        return self._finish(node)

    def _advance(
        self, node: Node, need: Moves | Need, callee: State, rest: tuple[Any, ...], resume: Callable[[State], State]
    ) -> bool:
        """Goes on with one part of the node's state, unless that is blocked on holes."""
        if isinstance(need, Need):
            if (term := need.own()) is None:
                return False
            if any(x[:2] == term[0][:2] for x in variables(rest)):
                self._refine(node, need, *term)
                return True
        self._call(node, callee, rest, resume)
        return True

    def _refine(self, node: Node, need: Need, variable: Var, factor: int) -> None:
        modulus = need.modulus // gcd(need.modulus, factor)
        if variable.origin is GUESS:
            for pattern in narrowed(self.machine, variable, modulus):
                self._edge(node, self.machine.substitute(node.state, {variable: pattern}.get), node.draws)
        elif modulus > 1:
            self._divide(node, variable, modulus)
        elif not self._summarise(node, variable[:2]):
            self._open(node, node.state, variable[:2])

    def _open(self, node: Node, state: State, draw: Draw) -> None:
        nonterminal, serial = draw
        others = [other for other in node.draws if other != draw]

        def opened(final: Node) -> None:
            parts = self.machine.substitute(final.parts, _apart)
            gained = dict.fromkeys(x[:2] for x in variables(parts) if x.is_drawn)
            values = {Var(nonterminal, serial, position): part for position, part in enumerate(parts)}
            target = self.machine.substitute(state, values.get)
            self._edge(node, target, [*others, *gained], ONE, (Path(nonterminal.node, final),))

        self.grammar.open(nonterminal, opened)

    def _divide(self, node: Node, variable: Var, modulus: int) -> None:
        """Replaces a draw by one for each residue of a part."""
        origin, serial, part = variable
        old = [Var(origin, serial, position) for position in range(origin.shape.parts)]
        others = [draw for draw in node.draws if draw != (origin, serial)]

        def divided(new: Nonterminal) -> None:
            values: dict[Var, Any] = {x: Var(new, _NEW, x.part) for x in old}
            values[variable] = number(values[variable], modulus, new.shape.state[1])
            self._edge(node, self.machine.substitute(node.state, values.get), [*others, (new, _NEW)])

        self.grammar.call(self._node((SPLIT, modulus, part, *old)), divided)

    def _summarise(self, node: Node, opened: Draw | None) -> bool:
        """Makes the state a call with its excess hidden, if it has any."""
        callee, hidden = self._hide(node.state, set(), opened)
        if hidden:
            self._enter(node, callee, hidden, set(), lambda state: state)
        return bool(hidden)

    def _hide(self, state: State, outside: Set[Draw], opened: Draw | None) -> tuple[State, dict[Var, Any]]:
        callee, hidden = self._windows.hide(state, outside, opened)
        if hidden and isinstance(need := self._attempt(callee), Need):
            # A call that is blocked from its start would only come back here.
            term = need.own()
            if term is None or term[0][:2] in outside or opened not in (None, term[0][:2]):
                return state, {}
        return callee, hidden

    def _call(self, node: Node, callee: State, rest: tuple[Any, ...], resume: Callable[[State], State]) -> None:
        """`rest` is all of the node's state but the callee."""
        inside = variables(callee)
        if not inside and (weights := self._solve(callee)) is not None:
            # Many calls return the same values to the same frame.
            resumed = self.grammar.resumed.setdefault((rest, *_kinds(rest, 0), *node.draws), {})
            for value, weight in weights.items():
                if (known := resumed.get((value, value.__class__))) is None:
                    self._edge(node, resume((RETURN, value)), node.draws, weight)
                    resumed[value, value.__class__] = node.edges[-1][1:]
                else:
                    self.grammar.edge(node, weight, *known)
            self._work += len(weights)
            return
        outside = {x[:2] for x in variables(rest)}
        callee, hidden = self._hide(callee, outside, None)
        moved = [x[:2] for x in variables(callee) if x.is_drawn and x[:2] not in outside]
        head = innermost(callee)[0]
        for draw in moved:
            if lineage(callee, [draw])[head] > _DEEPEST_LINEAGE:
                return self._open(node, node.state, draw)
        return self._enter(node, callee, hidden, outside, resume)

    def _enter(
        self, node: Node, callee: State, hidden: dict[Var, Any], outside: Set[Draw], resume: Callable[[State], State]
    ) -> None:
        """A draw moves into the callee if nothing else mentions it. Any other variable becomes a hole."""
        foreign = dict.fromkeys(x for x in variables(callee) if x.origin is HOLE or x[:2] in outside)
        holes = {x: Var(HOLE, position) for position, x in enumerate(foreign)}
        target, moved = self._intern(self.machine.substitute(callee, holes.get) if holes else callee)
        values = {hole: hidden.get(x, x) for x, hole in holes.items()}
        held = [draw for draw in node.draws if draw not in moved]

        def returned(nonterminal: Nonterminal) -> None:
            def image(x: Var) -> Any:
                return (
                    values[x] if x.origin is HOLE else Var(nonterminal, _NEW, x.part) if x.origin is PART else _apart(x)
                )

            shape = nonterminal.shape
            gained = [(nonterminal, _NEW), *((origin, ~serial) for origin, serial in shape.draws)]
            self._edge(node, resume(self.machine.substitute(shape.state, image)), held + gained)

        self.grammar.call(target, returned)

    def _solve(self, callee: State) -> dict[Any, Weight] | None:
        """The results of a call without variables, if a plain table finds them. One that fails is tried less often."""
        head, machine = callee[0], self.machine
        site = machine.site_of.get(head)
        if site is None or not is_ground(site.procedure.result, machine.datatypes):
            return None
        start = (machine.plain.head(site), *callee[1:])
        states = max(_FIRST_TRY, min(self._limit // _TRY_SHARE, _TRY_FACTOR * (self.work - self._wasted)))
        if start not in self._memo and states < 4 * self._tried.get(head, 0):
            return None
        table = Table(start, self._memo)
        try:
            # A cycle of calls is for the grammar to solve, so there is no point in going on past one.
            while not (whole := table.explore(min(states, 2 * table.work + 1))) and table.work <= states:
                if table.recursive:
                    break
            weights = table.rational() if whole else None
        except Exhausted:
            weights = None
        table.release()
        self._work += table.work
        if weights is None:
            self._tried[head] = states
            self._wasted += table.work
        return weights


def _apart(variable: Var) -> Var | None:
    """A variable of another node, under a name that no node uses."""
    return (
        Var(variable.origin, ~variable.serial, variable.part) if variable.is_drawn or variable.origin is GUESS else None
    )


def _kinds(state: State, depth: int) -> list[type]:
    """The classes of a state's values, since Python calls 1, True and the rational 1 equal."""
    if depth > _MOST_FRAMES:
        raise TooLarge
    kinds = list(map(type, state))
    for part in state:
        if part.__class__ is tuple:
            kinds += _kinds(part, depth + 1)
        elif part.__class__ is int and part.bit_length() > _LONGEST_NUMBER:
            raise TooLarge
    return kinds
