from sympy import sqrt

# 1. The equation x = 1/4 + x/4 + x²/2 has the roots 1/2 and 1.
extinction = "1/2"

# 2. The equation is 2x³ − 3x + 1 = 0. Divide by x − 1 to get 2x² + 2x − 1 = 0.
root = (sqrt(3) - 1) / 2

# 3. The number is the least root of x² − 4x + 2, that is, of x = 1/2 + x²/4.
irrational = "fix t. if flip then () else if flip then (t; t) else omega"
