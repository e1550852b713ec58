"""What a streamed table keeps of its continuous scores."""

import numpy as np

# Among a sample's values, where each row stands for the items of one cluster and task.
SCORE_SUMS, DIFFERENCE_SUMS = "score sums", "difference sums"

# n: the number of scores x. A row with none is ignored.
# first, second, third: the sums of (x − pivot) to those powers.
# least, most: the extremes. at_low, at_high: how many x equal `low` and `high`.
# above, below, size: for differences, how many are positive and negative, and the sum of |x|.
_FIELDS = "n pivot first second third least most low high at_low at_high above below size"
SUMS = np.dtype([(name, np.float64) for name in _FIELDS.split()])
