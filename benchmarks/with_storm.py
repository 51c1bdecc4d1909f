"""The workloads as PRISM models, for Storm in exact or parametric arithmetic with its default solver.

With `minimise`, the model is first reduced by bisimulation. Among exact numbers stormpy offers that for rational
functions only, so it is then built with those.
"""

from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import stormpy

from benchmarks.suite import BIASES


def _check(model, properties, numbers=stormpy.Rational, minimise=False):
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.pm")
        path.write_text("dtmc\n" + model)
        program = stormpy.parse_prism_program(path)
    properties = stormpy.parse_properties(properties, program)
    built = stormpy.build_model[stormpy.RationalFunction if minimise else numbers](program, properties)
    if minimise:
        built = stormpy.transformations.perform_bisimulation(built, properties)
    environment = stormpy.environments.exact()
    results = (stormpy.model_checking(built, p, only_initial_states=True, environment=environment) for p in properties)
    values = [result[built.initial_states[0]] for result in results]
    return [value.value if isinstance(value, stormpy.results.BoundedValue) else value for value in values]


def _gambler(size, bias):
    return f"""module gambler
      n : [0..{size}] init {size // 2};
      [] n > 0 & n < {size} -> {bias} : (n' = n + 1) + (1 - {bias}) : (n' = n - 1);
      [] n = 0 | n = {size} -> true;
    endmodule"""


def ruin(size, **options):
    return _check(_gambler(size, "2/5"), f"P=? [F n = {size}]", **options)


def symbolic_ruin(size, **options):
    return _check("const double p;\n" + _gambler(size, "p"), f"P=? [F n = {size}]", stormpy.RationalFunction, **options)


def grid(size, **options):
    inside = f"x > 0 & x < {size} & y > 0 & y < {size}"
    model = f"""module walk
      x : [0..{size}] init {size // 3};
      y : [0..{size}] init {size // 2};
      [] {inside} -> 1/4 : (x' = x + 1) + 1/4 : (x' = x - 1) + 1/4 : (y' = y + 1) + 1/4 : (y' = y - 1);
      [] !({inside}) -> true;
    endmodule"""
    return _check(model, "P=? [F x = 0]", **options)


def hmm(size, **options):
    sees = {"true": "(mod(t, 3) = 0 ? 9/10 : 1/10)", "false": "(mod(t, 3) = 0 ? 1/5 : 4/5)"}
    weights = {"true": f"(s ? 3/5 : 3/10) * {sees['true']}", "false": f"(s ? 2/5 : 7/10) * {sees['false']}"}
    moves = " + ".join(f"{weight} : (s' = {state}) & (t' = t + 1)" for state, weight in weights.items())
    model = f"""module filter
      t : [0..{size + 1}] init 0;
      s : bool init false;
      [] t < {size} -> {moves} + (1 - {" - ".join(weights.values())}) : (s' = false) & (t' = {size + 1});
      [] t >= {size} -> true;
    endmodule"""
    joint, evidence = _check(model, f"P=? [F t = {size} & s]; P=? [F t = {size}]", **options)
    return [joint / evidence]


def herman(size, **options):
    processes = "".join(
        f"""module process{i}
          x{i} : [0..1] init 0;
          [step] x{i} = x{(i - 1) % size} -> 1/2 : (x{i}' = 0) + 1/2 : (x{i}' = 1);
          [step] x{i} != x{(i - 1) % size} -> (x{i}' = x{(i - 1) % size});
        endmodule\n"""
        for i in range(size)
    )
    tokens = " + ".join(f"(x{i} = x{(i - 1) % size} ? 1 : 0)" for i in range(size))
    model = f'{processes}rewards "rounds" true : 1; endrewards\nlabel "stable" = {tokens} = 1;'
    return _check(model, 'R=? [F "stable"]', **options)


def exact(number):
    """A number as a Fraction; a function of p by its values at a few points."""
    if isinstance(number, stormpy.Rational) or number.is_constant():
        return Fraction(str(number if isinstance(number, stormpy.Rational) else number.constant_part()))
    [p] = number.gather_variables()
    return [Fraction(str(number.evaluate({p: stormpy.RationalFunctionCoefficient(str(x))}))) for x in BIASES]
