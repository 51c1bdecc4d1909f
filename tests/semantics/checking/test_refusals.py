import random
import re

import pytest

from pcoh.errors import PcohError
from pcoh.semantics.checking import check
from pcoh.semantics.syntax import parse, show
from tests.semantics.checking.typing_rules import verify
from tests.semantics.samples import SAMPLES

LIST = "type list = Nil | Cons(nat, list) def main = "


# The place is marked with @.
@pytest.mark.parametrize(
    ("language", "text", "mentions"),
    [
        ("ppcf", "@", "no term"),
        ("ppcf", "@def f x = x\nf 2", "def main"),
        ("ppcf", "def walk = 1 def main = @wlak", "did you mean `walk`"),
        ("ppcf", "flip(@p)", "param p"),
        ("ppcf", "@return 1", ".cbpv"),
        ("ppcf", "if flip then 1 else @true", "type bool, but nat"),
        ("ppcf", r"\x. x @x", "cannot contain itself"),
        ("ppcf", "rand @(6 / 2)", "//"),
        ("ppcf", "def f n = rand n def main = f @0.5", "type real, but nat"),
        ("ppcf", "flip@(0,05)", "0.05"),
        ("ppcf", "if @coin then 1 else 2", "ifz"),
        ("ppcf", "ifz @flip then 1 else 2", "use `if`"),
        ("ppcf", "@normal -1 1", "f (-1)"),
        ("ppcf", "@succ 1 2", "too many"),
        ("ppcf", "@succ = pred", "compared"),
        ("ppcf", "@succ; 1", "ground"),
        ("ppcf", "@(succ, 1)", "pair"),
        ("ppcf", "type t = @A(nat -> nat) def main = 1", "ground"),
        ("ppcf", "def spare = 1 + @true def main = 1", "bool"),
        ("ppcf", "def f = 1 def @f = 2 def main = 1", "already declared"),
        ("ppcf", r"\x: @natt. x", "did you mean `nat`"),
        ("ppcf", r"@\x: U F nat. x", ".cbpv"),
        ("ppcf", "type @bool = T def main = 1", "another name"),
        ("ppcf", "@obs flip true", "assume"),
        ("ppcf", LIST + "@case Nil of Nil -> 1", "no branch for `Cons`"),
        ("ppcf", LIST + "case Nil of Nil -> 1 | @Cons(x, Nil) -> 2", "cannot be matched"),
        ("ppcf", LIST + "case Nil of Nil -> 1 | @Cons(x) -> 2", "2 fields"),
        ("ppcf", LIST + "case Nil of Nil -> 1 | @Nil -> 2", "never taken"),
        ("ppcf", LIST + "case Nil of Nil -> 1 | @Conz(a, b) -> 2", "did you mean `Cons`"),
        ("ppcf", LIST + "@Cons(1)", "2 fields"),
        ("cbv", "type t = A(nat -> nat) def main = @A(succ) = A(succ)", "compared"),
        ("cbpv", r"(\x: nat. return x) @coin", "a value is needed here; did you mean `thunk`?"),
        ("cbpv", "@1 + 2", "did you mean `return`?"),
        ("cbpv", "fix x. @x", "did you mean `force`?"),
        ("cbpv", r"@\t: F nat. force t", "did you mean `U F nat`?"),
        ("cbpv", "return @(thunk coin) = (thunk coin)", "compared"),
        ("cbpv", r"@\x: Fix a. a. return x", "says nothing"),
        ("cbpv", r"\x: Fix a. 1 + a. (\y: Fix b. 1 + bool + b. return y) @x", "Fix b. unit + bool + b"),
    ],
)
def test_errors(language, text, mentions):
    with pytest.raises(PcohError, match=re.escape(mentions)) as caught:
        check(parse(text.replace("@", ""), language=language))
    assert caught.value.span.start == text.index("@")


def mutants(count, seed):
    generator = random.Random(seed)
    samples = [(re.findall(r"\w+|\s+|->|.", text), language) for text, language in SAMPLES if len(text) < 500]
    pool = [token for tokens, _ in samples for token in tokens] + [*"λ⊕⟨⟩^·_'\\\0é{}", "0.5", "Fix", "inl", "(*"] * 10
    for _ in range(count):
        tokens, language = generator.choice(samples)
        tokens = list(tokens)
        for _ in range(generator.choice([1, 1, 2, 3])):
            index = generator.randrange(len(tokens))
            similar = ["0.5", "1", "omega", *filter(str.isalnum, tokens)] if tokens[index].isalnum() else pool
            new = generator.choice([generator.choice(similar)] * 4 + [generator.choice(pool), ""])
            tokens[index] = generator.choice([new, new, f"{tokens[index]} {new}"])
        yield "".join(tokens), generator.choice([language] * 6 + ["cbv", "cbpv"])


def test_a_mutated_program_is_refused_with_a_place_or_is_well_typed():
    accepted = 0
    for text, language in mutants(2000, seed=0):
        try:
            program = parse(text, language=language)
            assert parse(show(program), language=language) == program, text
            typed = check(program)
        except PcohError as error:
            assert error.span.source.text == text.removeprefix("\ufeff")
            assert re.match(r"<input>:\d+:\d+: ", str(error))
        else:
            verify(typed)
            assert check(parse(show(typed), language=language)).main.type == typed.main.type, text
            accepted += 1
    assert 100 < accepted < 1900
