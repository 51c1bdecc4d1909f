"""Each question through the public API, from the text of the programs to the SymPy values that a user reads."""

import sympy

import pcoh
from benchmarks.suite import BIASES

# pcoh imports these when it first needs them, and a time in process is one without imports.
LIBRARIES = ("networkx", "scipy.sparse.csgraph", "scipy.sparse.linalg")


def truth(size, program):
    return [pcoh.denote(program)[True]]


def posterior(size, program):
    return [pcoh.denote(program, normalize=True)[True]]


def outcomes(size, program):
    return list(pcoh.denote(program).outcomes.values())


def mass(size, program):
    return [pcoh.denote(program).mass]


def mean(size, program):
    return [pcoh.denote(program).mean]


def generating_function(size, program):
    return [pcoh.denote(program).generating_function]


def coefficient(size, program):
    return [pcoh.denote(program)[f"[{', '.join(['()'] * size)}] -> ()"]]


def limit(size, program):
    return [pcoh.prob(program)[True]]


def equivalence(size, left, right):
    return [pcoh.equivalent(left, right).verdict]


def composite(size):
    t, f = sympy.symbols("t f")
    formulas = {True: (t + f * t) / (3 - t - f), False: (f + t * t) / (4 - t - 2 * f)}
    series = pcoh.model.Kleisli.from_function(pcoh.model.Bool, pcoh.model.Bool, formulas, {t: True, f: False})
    return [(series >> series)[[True, False] * (size // 2), True]]


def exact(number):
    """A function of one symbol by its values at a few points, and anything else as it is."""
    if not isinstance(number, str) and number.free_symbols:
        [symbol] = number.free_symbols
        return [exact(number.xreplace({symbol: sympy.Rational(x)})) for x in BIASES]
    return number
