# 1. A round takes three steps, so two rounds are over: 1/3 + (1/3)·(1/3).
after_eight = "4/9"

# 2. The equation x = 1/5 + (7/10)·x has one solution.
invariant = "2/3"

# 3. Both return with probability 1/2, and a context can learn nothing else about a program of type unit.
plain = "assume flip"
