# 1. The result is 2x + y, which is 2 only when x is 1 and y is 0.
two = "1/4"

# 2. Store the argument before using it.
square = r"\x: nat. let n = x in n * n"

# 3. The second run happens only if the first gave true.
translated = r"\x: U F bool. let a = force x in if a then force x else return false"
