# 1. It is the area of a right triangle whose legs are 1/2.
corner = "1/8"

# 2. It is ∫b⁴ db / ∫b³ db: Laplace's rule of succession.
next_head = "4/5"

# 3. The largest of three draws is at most x with probability x³.
cubic = "max sample (max sample sample)"
