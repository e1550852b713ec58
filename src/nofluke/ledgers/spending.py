"""How one error rate is shared among the looks at a test set."""


def look_level(level: float, number: int, budget: int | None) -> float:
    """The level for look `number`, from 1, such that all looks hold together at `level`.

    Each of a `budget` of looks gets an equal share of 1 − level. Without one, look k gets
    1 / (k(k + 1)), and these shares add up to 1. The union bound does the rest, however the looks
    depend on each other.
    """
    parts = budget or number * (number + 1)
    return level if parts == 1 else 1 - (1 - level) / parts
