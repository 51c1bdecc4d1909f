"""Recursion without Python's stack.

Write the function as a generator that yields each recursive call and is sent its result.

>>> def total(n):
...     return n and n + (yield total(n - 1))
>>> run(total(100_000))
5000050000
"""

from collections.abc import Generator, Iterable
from typing import Any

type Recursion[T] = Generator[Any, Any, T]


def run[T](call: Recursion[T]) -> T:
    """The result of `call`. An exception leaves all pending calls at once: they cannot catch it."""
    pending: list[Recursion[Any]] = []
    result: Any = None
    while True:
        try:
            inner = call.send(result)
        except StopIteration as done:
            result = done.value
            if not pending:
                return result  # type: ignore[no-any-return]
            call = pending.pop()
        else:
            pending.append(call)
            call, result = inner, None


def each[T](calls: Iterable[Recursion[T]]) -> Recursion[tuple[T, ...]]:
    """The results of several calls, made in order."""
    results = []
    for call in calls:
        results.append((yield call))
    return tuple(results)
