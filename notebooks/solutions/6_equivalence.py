# 1. On an argument that returns half of the time, one gives 1/2 and the other 1/4.
same = False

# 2. The argument must still be run once, since it might not return.
pad = r"\x: bool. x; flip"

# 3. The three outcomes with exactly one `true` each have probability p·(1 − p)².
die = """
param p
fix again.
  let a = flip(p) in let b = flip(p) in let c = flip(p) in
  if a && not b && not c then 0
  else if not a && b && not c then 1
  else if not a && not b && c then 2
  else again
"""
