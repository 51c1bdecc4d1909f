from sympy import symbols

z = symbols("z")

# 1. Doubling puts z² for z in 1/(2 − z), and the coin contributes a factor (1 + z)/2.
function = (1 + z) / (2 * (2 - z**2))

# 2. From no head, a = 1 + a/2 + b/2. From one head, b = 1 + a/2.
tosses = 6

# 3. The function solves G = z·(1/4 + 3G/4).
program = "fix g. succ (if flip && flip then 0 else g)"
