"""Random programs over the reals, all of them defined on almost every run."""

import random

CONSTANTS = ["0.25", "0.5", "1.0", "1.5", "2.0", "(-0.5)", "(-1.0)", "(1/3)"]
DRAWS = [
    *["sample"] * 4,
    *["(uniform (-1) 2)", "(normal 0 1)", "(normal 1 0.5)", "(exponential 1)", "(exponential 2)", "(beta 2 3)"],
    *["(beta 0.5 1.5)", "(if flip then 0.5 else sample)"],
]
UNARY = [
    "(abs {0})",
    "(exp (-(abs {0})))",
    "(sqrt (abs {0}))",
    "(log (1 + abs {0}))",
    "(sin {0})",
    "(cos (2 * {0}))",
    "(-{0})",
]
BINARY = [*["({0} + {1})", "({0} - {1})", "({0} * {1})"] * 2, "(max {0} {1})", "(min {0} {1})", "({0} / (1 + abs {1}))"]


def real(rng, names, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(names) if rng.random() < 0.8 else rng.choice(CONSTANTS)
    parts = [real(rng, names, depth - 1) for _ in range(4)]
    form = rng.choice([rng.choice(UNARY), rng.choice(BINARY), rng.choice(BINARY), "(if {0} < {1} then {2} else {3})"])
    return form.format(*parts)


def program(seed, variables=2, depth=2, scores=True):
    rng = random.Random(seed)
    names, lines = [f"x{i}" for i in range(rng.randint(1, variables))], []
    for index, name in enumerate(names):
        draw = rng.choice(DRAWS)
        if index and rng.random() < 0.3:
            draw = rng.choice(["(normal x0 1)", "(uniform x0 (x0 + 1))", "(exponential (1 + abs x0))"])
        lines.append(f"let {name} = {draw} in")
    a, b = real(rng, names, 1), real(rng, names, 1)
    extras = ["", "", f"assume ({a} <= {b} + 0.5);"]
    extras += [f"obs (normal {a} 1) 0.5;", f"score (min 2 (abs {a}));"] * scores
    return " ".join([*lines, rng.choice(extras), real(rng, names, depth)])
