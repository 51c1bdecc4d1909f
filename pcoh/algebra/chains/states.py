"""A recursive Markov chain, given by its states.

A state is a hashable tuple, and its head says what it does:

- `(RETURN, value)` stops with a hashable value;
- `(CALL, callee, continuation)` runs the state `callee`, and goes on from `continuation + (value,)`;
- any other head is a function from the whole state to its moves, each a next state with a positive weight.

Weight that no move carries is lost. A head that cannot afford to find its moves raises `Exhausted`.
"""

from collections.abc import Sequence
from enum import Enum
from typing import Any

from flint import fmpq

from pcoh.algebra.rational import RationalFunction, Weight

type State = tuple[Any, ...]
type Moves = Sequence[tuple[State, Weight]]

ONE = fmpq(1)
# Work is counted in sixteenths of a state: a move is one, and so are this many bits of a number that is kept.
STATE, BITS = 16, 512


class Control(Enum):
    RETURN = "return"
    CALL = "call"

    # Enum's own hash is written in Python, and states are hashed in every inner loop.
    __hash__ = object.__hash__


RETURN, CALL = Control.RETURN, Control.CALL


def length(state: State) -> int:
    """The bits of the numbers in a state."""
    parts = (*state[1], *state[2]) if state[0] is CALL else state
    bits = 0
    for part in parts:
        if (kind := part.__class__) is int:
            bits += part.bit_length()
        elif kind is fmpq or kind is RationalFunction:
            bits += part.height_bits()
    return bits
