"""From a study to evidence: the design, the covariance and the intervals."""
