from sympy import symbols

t, f = symbols("t f")

# 1. Any one of the three runs can be the one that gives 0.
entry = 3

# 2. After a false, the argument is run once more, and either answer will do.
polynomial = t + f * (t + f)

# 3. On the triangle, t²·f is largest at (2/3, 1/3), where it is 4/27.
largest = "27/4"
