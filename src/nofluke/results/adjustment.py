"""Many tests, and what their number does to the chance of a false alarm."""

from nofluke.results.base import Result


class Adjustment(Result, kind="adjustment"):
    """A family of tests, with their adjusted p-values if any were given.

    Attributes:
        tests: The number of tests in the family.
        level: The confidence level. A test is significant below 1 − level.
        false_alarm: The chance that some unadjusted test is significant when nothing is going on,
            if the tests are independent.
        threshold: Bonferroni's: the p-value below which a test counts, however tests are related.
        sidak_threshold: The same for independent tests.
        controls: What the method keeps at or below 1 − level.
        names: Each test's name, if the input has names.
        p_values: The p-values as given.
        adjusted: The adjusted ones, in the same order.
        reject: Whether each is significant after adjustment.
        sources: The files that were read.
    """

    tests: int
    level: float
    false_alarm: float
    threshold: float
    sidak_threshold: float
    controls: str
    names: tuple[str, ...] = ()
    p_values: tuple[float, ...] = ()
    adjusted: tuple[float, ...] = ()
    reject: tuple[bool, ...] = ()
    sources: tuple[str, ...] = ()
