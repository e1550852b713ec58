"""Is the new model really better, or was it luck?

>>> import nofluke as nf
>>> nf.compare(nf.Counts(440, 500), nf.Counts(450, 500)).verdict
'inconclusive'
"""

from importlib import import_module
from typing import TYPE_CHECKING

from nofluke.results.version import __version__ as __version__

if TYPE_CHECKING:
    from nofluke.analysis.adjust import adjust as adjust
    from nofluke.analysis.adjust import multiplicity as multiplicity
    from nofluke.analysis.bootstrap import bootstrap as bootstrap
    from nofluke.analysis.classical.chi_square import chi_square_test as chi_square_test
    from nofluke.analysis.classical.correlation import correlation as correlation
    from nofluke.analysis.classical.describe import describe as describe
    from nofluke.analysis.classical.means import mean_test as mean_test
    from nofluke.analysis.classical.proportions import proportion_test as proportion_test
    from nofluke.analysis.classical.ranks import rank_test as rank_test
    from nofluke.analysis.classical.variances import variance_test as variance_test
    from nofluke.analysis.compare import compare as compare
    from nofluke.analysis.cross_compare import cross_compare as cross_compare
    from nofluke.analysis.draw import draw as draw
    from nofluke.analysis.estimate import estimate as estimate
    from nofluke.analysis.fitting.fit import fit as fit
    from nofluke.analysis.fitting.probability_better import probability_better as probability_better
    from nofluke.analysis.leaderboard import leaderboard as leaderboard
    from nofluke.analysis.ledger import ledger as ledger
    from nofluke.analysis.permutation import permutation_test as permutation_test
    from nofluke.analysis.plan import plan as plan
    from nofluke.analysis.read import read as read
    from nofluke.analysis.simulate import simulate as simulate
    from nofluke.analysis.simulate.demonstrate import demonstrate as demonstrate
    from nofluke.metrics.custom import define_metric as define_metric
    from nofluke.metrics.metric import Metric as Metric
    from nofluke.results.adjustment import Adjustment as Adjustment
    from nofluke.results.comparison import Comparison as Comparison
    from nofluke.results.description import Description as Description
    from nofluke.results.distribution import Distribution as Distribution
    from nofluke.results.errors import InputError as InputError
    from nofluke.results.estimate import Estimate as Estimate
    from nofluke.results.fit import Chance as Chance
    from nofluke.results.fit import Fit as Fit
    from nofluke.results.hypothesis import HypothesisTest as HypothesisTest
    from nofluke.results.inputs import Counts as Counts
    from nofluke.results.inputs import Summary as Summary
    from nofluke.results.leaderboard import Leaderboard as Leaderboard
    from nofluke.results.ledger import Ledger as Ledger
    from nofluke.results.plan import Plan as Plan
    from nofluke.results.simulation import Demonstration as Demonstration
    from nofluke.results.simulation import Simulation as Simulation

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Adjustment": "results.adjustment",
    "Chance": "results.fit",
    "Comparison": "results.comparison",
    "Counts": "results.inputs",
    "Demonstration": "results.simulation",
    "Description": "results.description",
    "Distribution": "results.distribution",
    "Estimate": "results.estimate",
    "Fit": "results.fit",
    "HypothesisTest": "results.hypothesis",
    "InputError": "results.errors",
    "Leaderboard": "results.leaderboard",
    "Ledger": "results.ledger",
    "Metric": "metrics.metric",
    "Plan": "results.plan",
    "Simulation": "results.simulation",
    "Summary": "results.inputs",
    "adjust": "analysis.adjust",
    "bootstrap": "analysis.bootstrap",
    "chi_square_test": "analysis.classical.chi_square",
    "compare": "analysis.compare",
    "correlation": "analysis.classical.correlation",
    "cross_compare": "analysis.cross_compare",
    "define_metric": "metrics.custom",
    "demonstrate": "analysis.simulate.demonstrate",
    "describe": "analysis.classical.describe",
    "draw": "analysis.draw",
    "estimate": "analysis.estimate",
    "fit": "analysis.fitting.fit",
    "leaderboard": "analysis.leaderboard",
    "ledger": "analysis.ledger",
    "mean_test": "analysis.classical.means",
    "multiplicity": "analysis.adjust",
    "permutation_test": "analysis.permutation",
    "plan": "analysis.plan",
    "probability_better": "analysis.fitting.probability_better",
    "proportion_test": "analysis.classical.proportions",
    "rank_test": "analysis.classical.ranks",
    "read": "analysis.read",
    "simulate": "analysis.simulate",
    "variance_test": "analysis.classical.variances",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'nofluke' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"nofluke.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
