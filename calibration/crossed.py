"""The designs crossed with the families of metrics."""

from functools import partial

from calibration.studies import rows

one, difference = (partial(rows, only=what) for what in ("one", "difference"))
RARE, NEAR, UNEVEN = "1 in 12 positive", "1.5% errors", "6 uneven classes"
RANKED, HEAVY = "AUC 0.88, 1 in 6 positive", "heavy-tailed errors"


def found(metric, world, n):
    """A gain that a sound textbook method finds about four times in five, or more often."""
    return rows(metric, world, n, only="found", floor=0.7)


ROWS = [
    *rows("log_loss", "overconfident", 30),
    *one("f1", RARE, 45),
    *rows("f1_macro", "12 Zipf classes", 100),
    *one("roc_auc", "AUC 0.98", 45),
    *rows("pearson", HEAVY, 30, floor=0.9),
    *one("r2", HEAVY, 30, floor=0.9),
    *difference("mse", HEAVY, 30, "unpaired", floor=0.9),
    *difference("mcc", RARE, 90, "unpaired"),
    *difference("median", "lognormal", 30, "unpaired"),
    *one("brier", "overconfident", 150, "8 unequal clusters"),
    *difference("f1_macro", UNEVEN, 150, "30 clusters"),
    *one("average_precision", RANKED, 150, "8 unequal clusters"),
    *one("ratio", "cost per solved item", 150, "30 clusters"),
    *one("accuracy", NEAR, 40, "4 repeats"),
    *one("roc_auc", RANKED, 40, "4 repeats"),
    *difference("rmse", HEAVY, 30, "4 repeats", floor=0.9),
    *one("mae", HEAVY, 40, "3 runs"),
    *one("f1", RARE, 60, "3 runs"),
    *one("roc_auc", "AUC 0.98", 60, "3 runs"),
    *difference("r2", "normal errors", 60, "3 runs"),
    *one("p95", "lognormal", 60, "3 runs"),
    *one("accuracy", NEAR, 105, "3 equal-weight tasks"),
    *one("f1", RARE, 210, "3 equal-weight tasks", quick=60),
    *one("average_precision", RANKED, 210, "3 equal-weight tasks"),
    *difference("rmse", HEAVY, 105, "3 equal-weight tasks", floor=0.9),
    *one("f1_macro", UNEVEN, 180, "6 equal-weight tasks"),
    *one("median", "lognormal", 180, "6 equal-weight tasks"),
    *one("accuracy", NEAR, 150, "5 folds"),
    *difference("roc_auc", "AUC 0.98", 150, "5 folds"),
    *found("f1", "errors cut by 60%", 80),
    *found("f1_macro", "4 classes, errors cut by 60%", 80),
    *found("roc_auc", "AUC 0.70 to 0.85", 60),
    *found("rmse", "errors cut by a third", 30),
    *found("pearson", "errors cut by a third", 60),
    *found("median", "times cut by a third", 60),
]
