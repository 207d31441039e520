"""What chance would give, and whether a count lies beyond it. Every claim that Basketry makes rests on this.

`baseline` says how many baskets to expect, `binomial` how unlikely a count then is, and `searched` how many
counts had the chance to look unlikely. `differences` compares two groups. Only `overlap` needs Numba.
"""

# A row whose p_value or q_value is above this could be chance. Intervals cover the rest.
LEVEL = 0.05
