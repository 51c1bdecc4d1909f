# 1. The two uses of x toss separately, so the product is 1·2 or 2·1 half of the time.
by_name = "1/2"

# 2. One toss is used twice, and 2 is not a square.
stored = 0

# 3. Two tosses make four equal cases. Start again on the fourth.
three_sided = "fix again. if flip then (if flip then 0 else 1) else (if flip then 2 else again)"
