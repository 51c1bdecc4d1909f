"""Random programs with unbounded counters, draws and lists, and the ways to solve one."""

from hypothesis import strategies as st

from pcoh.algebra.budget import Budget
from pcoh.semantics.checking import check
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.meaning.methods import ground_meaning, is_stochastic
from pcoh.semantics.syntax import parse
from pcoh.semantics.unbounded.meaning import Unbounded
from pcoh.semantics.unbounded.search import Search

GEOMETRIC = "def g = ifz coin then 0 else succ g\n"
TREE = "def t = if flip(2/3) then 0 else 1 + t + t\n"
LIST = """type list = Nil | Cons(bool, list)
def draw = if flip(1/3) then Nil else Cons(flip, draw)
def len xs = case xs of Nil -> 0 | Cons(x, r) -> 1 + len r
"""


def typed(text, language="ppcf"):
    return check(parse(text, language=language))


def meaning(text, language="ppcf", **budget):
    return ground_meaning(lower(typed(text, language)), Budget(**budget))


def symbolic(program, states):
    """The meaning by the symbolic search alone, or None if it does not close. It may raise Exhausted."""
    core = lower(program)
    search = Search(core)
    root = search.explore(search.start, states)
    return root and Unbounded(search, root, Budget(states=10 * states), is_stochastic(core), False)


def pick(draw, *choices):
    return draw(st.sampled_from(choices))


def _test(draw, n):
    k = draw(st.integers(0, 3))
    return pick(
        draw, f"{n} = {k}", f"{n} < {k}", f"{k} <= {n}", f"{n} % 2 = 0", f"{n} != {k}", "flip(1/3)", f"{n} > 17"
    )


def _frame(draw, call):
    """What is done with the result of a recursive call."""
    frames = "{}", "{}", "1 + {}", "{} + coin", "1 - {}", "({} + 1) % 3", "(assume flip(3/4); {})", "min ({}) 2"
    return "(" + pick(draw, *frames, "(ifz {} then 1 else 0)", "({}; 1)", "pred ({})").format(call) + ")"


@st.composite
def counters(draw):
    """A generator, a recursion on a counter and an accumulator, and a use of them. Each recursion may stop at once."""
    generator = pick(
        draw, "1 + r", "r + 2", "coin + r", "r + r + 1", "r + r", "pred r", "(r; 1 + r)", "(omega <+> r + 1)"
    )

    def call():
        n = pick(draw, "n - 1", "n - 1", "n + 1", "n + 2", "n - 2", "n", "n + coin", "0")
        return _frame(draw, f"f ({n}) ({pick(draw, 'a', 'a', 'a + 1', 'a + coin', '1 - a', 'a + r')})")

    result = pick(draw, "a", "a", "0", "1", "n", "a + n", "a % 2", "r")
    loop = f"if {_test(draw, 'n')} then {pick(draw, result, 'a', call())} else if flip then {call()} else {call()}"
    first, second = (pick(draw, "r", "r", "f 1 0", "f 2 1", "f r 0", "2") for _ in range(2))
    uses = "x", "x + y", "2 * x", "x % 3", "x // 2", "x - y", "min x y", "max x 2", "x + x", "y - 1", "3 - x", "f x y"
    test = pick(draw, _test(draw, "x"), _test(draw, "x + y"), "x < y", "x = y", "true")
    then, otherwise = pick(draw, *uses), pick(draw, *uses, "omega")
    return f"""def r : nat = if flip(3/4) then {pick(draw, "0", "1", "coin")} else {generator}
def f (m: nat) (b: nat) : nat = let n = m in let a = b in if flip(2/3) then {result} else {loop}
def main = let x = {first} in let y = {second} in if {test} then {then} else {otherwise}"""


@st.composite
def lists(draw):
    """A random list, passed through transformers and then returned or consumed."""
    term = pick(draw, "grow", "push Nil", "Cons(true, grow)")
    for _ in range(draw(st.integers(0, 2))):
        term = pick(draw, "map ({})", "filter ({})", "onto ({}) Nil", "append ({}) grow", "run ({})").format(term)
    uses = "{}", "count ({})", "count ({}) % 2", "({}) = grow", "let s = {} in (s = Nil, s)", "(count ({}), flip)"
    return f"""type list = Nil | Cons(bool, list)
def grow = if flip(3/4) then Nil else {pick(draw, "Cons(flip, grow)", "(assume flip; Cons(flip(1/3), grow))")}
def push s = if flip(3/4) then s else push Cons(flip, s)
def map s = case s of Nil -> Nil | Cons(x, r) -> Cons({pick(draw, "not x", "x && flip")}, map r)
def filter s = case s of Nil -> Nil | Cons(x, r) -> if x then Cons(x, filter r) else filter r
def onto s a = case s of Nil -> a | Cons(x, r) -> onto r Cons(x, a)
def append s a = case s of Nil -> a | Cons(x, r) -> Cons(x, append r a)
def run s = case s of Nil -> Nil | Cons(x, r) ->
  if flip(4/5) then {pick(draw, "run r", "if x then r else run r")} else run Cons(flip, Cons(x, r))
def count s = case s of Nil -> 0 | Cons(x, r) -> (if x then 1 else 0) + count r
def main = {pick(draw, *uses).format(term)}"""


@st.composite
def counts(draw):
    """A count of infinite support, with a rational or a quadratic generating function."""
    generator = pick(draw, "1 + r", "r + 2", "coin + r", "(omega <+> r + 1)")
    step = pick(draw, "1 + time (n + 1)", "coin + time (n + 1)", "r + time n", "(assume flip; 2 + time n)")
    result = pick(draw, "r + r", "2 * r + coin", "r // 2", "r - r", "time 1", "time 2", "add 1", "let n = r in add n")
    return f"""def r = if flip({pick(draw, "1/2", "1/3", "3/4")}) then {pick(draw, "0", "1", "coin")} else {generator}
def time n = ifz n then 0 else if flip(2/3) then time (n - 1) else {step}
def add n = if flip then n else add (n + {pick(draw, "1", "coin", "r")})
def main = {result}"""
