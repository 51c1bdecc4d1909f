# 1. The corners of the polar give 1, 3/4 and (2/3)·(1 + 3/4). The last is the largest.
norm = "7/6"

# 2. The polar is the unit square cut by a + b ≤ 4/3.
corner = [1, "1/3"]

# 3. Each row sums to 1, so it is a stochastic matrix. As a vector of Bool ⊗ Bool it would have mass 2.
inside = True
