"""Coverage with training runs, error rates of tasks and folds, and the power that plans deliver."""

from functools import cache

import numpy as np
from scipy import special

import nofluke as nf
from calibration import peers
from calibration.harness import Row, covers
from calibration.means import chances, labels
from calibration.power import partly_changed, ratings


def trained(rng, ease, runs, seed_sd, skill):
    """Items × runs of 0/1, where each run has its own luck."""
    luck = rng.normal(0, seed_sd, runs)
    return rng.normal(size=(len(ease), runs)) < skill + ease[:, None] + luck


def seeds(name, runs, n, seed_sd, skill=1.0, quick=0):
    def models(rng):
        ease = rng.normal(size=n)
        return [trained(rng, ease, runs, seed_sd, skill) for _ in range(2)]

    def difference(rng):
        return covers(nf.compare(*models(rng), run=np.arange(runs)).difference, 0)

    def one(rng):
        return covers(nf.estimate(models(rng)[0], run=np.arange(runs)), truth)

    def usual_difference(rng):
        old, new = (x * 1.0 for x in models(rng))
        value, items, df = peers.sandwich(new.mean(axis=1) - old.mean(axis=1))
        seeds = [(0, x.mean(axis=0).var(ddof=1) / runs, runs - 1) for x in (old, new)]
        total = items + sum(peers.two_way(x)[1] - peers.sandwich(x.mean(1))[1] for x in (old, new))
        rest = value, max(total - seeds[0][1] - seeds[1][1], 0), df
        return peers.around(value, total, peers.satterthwaite(rest, *seeds)[2], 0)

    def usual(rng):
        return peers.around(*peers.two_way(models(rng)[0] * 1.0), truth)

    truth, peer = special.ndtr(skill / np.sqrt(2 + seed_sd**2)), "two-way analysis"
    return [
        Row(f"{name}, difference", difference, 0.93, quick=quick, peer=(peer, usual_difference)),
        Row(f"{name}, one model", one, 0.93, peer=(peer, usual)),
    ]


def any_task_differs(rng):
    task = labels([40] * 20)
    old, new = rng.random((2, len(task))) < 0.7
    return any(row.verdict != "inconclusive" for row in nf.compare(old, new, task=task).tasks)


def coins(rng, n, gain, changed):
    d = rng.choice([1, -1, 0], n, p=[(changed + gain) / 2, (changed - gain) / 2, 1 - changed])
    same = rng.random(n) < 0.8
    return np.where(d == 0, same, d < 0), np.where(d == 0, same, d > 0)


def planned(name, make_plan, study, requirement="better", quick=0):
    """`study(rng, plan)` runs the comparison at the planned size."""
    make_plan = cache(make_plan)

    def trial(rng):
        return study(rng, make_plan()).meets(requirement)

    return Row(f"Planned power of 80%: {name}", trial, floor=0.77, ceiling=0.83, quick=quick)


def with_repeats(rng, n, repeats):
    """Answers whose differences share half their variance within an item."""
    gain = rng.normal(0.04, 0.2, n)[:, None]
    return nf.compare(
        rng.normal(0, 0.2 / 2**0.5, (n, repeats)), gain + rng.normal(0, 0.2 / 2**0.5, (n, repeats))
    )


def with_coin_repeats(rng, n, repeats):
    old = chances(rng, 0.6, 0.4, n)
    new = np.where(rng.random(n) < 0.3, chances(rng, 0.7, 0.4, n), old)
    return nf.compare(*(rng.random((n, repeats)) < p[:, None] for p in (old, new)))


def with_clusters(rng, n):
    cluster = np.arange(n) // 10
    old = rng.random(n) < 0.6
    up, down = (chances(rng, p, 0.15, cluster[-1] + 1)[cluster] for p in (0.25, 0.1))
    return nf.compare(old, old ^ (rng.random(n) < np.where(old, down, up)), cluster=cluster)


def with_runs(rng, n, runs):
    def model(gain):
        return (
            gain
            + rng.normal(0, 0.5, (n, 1))
            + rng.normal(0, 0.05, runs)
            + rng.normal(size=(n, runs))
        )

    return nf.compare(model(0), model(0.15), run=np.arange(runs))


def pilot(study, *size):
    return study(np.random.default_rng(1), *size)


def from_pilot(name, draw, requirement="better", quick=0, **options):
    """A plan for the gain that a large pilot shows or, with a margin, for none."""

    def make_plan():
        found = nf.compare(*draw(np.random.default_rng(1), 200_000))
        return nf.plan(effect=0 if options else found.difference.value, pilot=found, **options)

    def study(rng, plan):
        return nf.compare(*draw(rng, plan.n), **options)

    return planned(f"{name}, from a pilot", make_plan, study, requirement, quick)


ROWS = [
    *seeds("5 seeds × 500 items", 5, 500, 0.12, quick=300),
    *seeds("3 seeds × 2,000 items", 3, 2000, 0.12),
    *seeds("2 seeds × 1,000 items", 2, 1000, 0.12),
    *seeds("3 seeds × 50 items at 96%", 3, 50, 0.3, skill=2.5),
    Row(
        "20 tasks of equal models: any one called different",
        any_task_differs,
        ceiling=0.05,
        trials=1000,
    ),
    planned(
        "paired 0/1",
        lambda: nf.plan(effect=0.03, disagreement=0.1),
        lambda rng, plan: nf.compare(*coins(rng, plan.n, 0.03, 0.1)),
        quick=500,
    ),
    planned(
        "paired 0/1, few disagreements",
        lambda: nf.plan(effect=0.05, disagreement=0.06),
        lambda rng, plan: nf.compare(*coins(rng, plan.n, 0.05, 0.06)),
    ),
    planned(
        "not worse by a margin",
        lambda: nf.plan(margin=0.02, disagreement=0.05),
        lambda rng, plan: nf.compare(*coins(rng, plan.n, 0, 0.05), margin=0.02),
        "not-worse",
    ),
    planned(
        "equivalent within a margin",
        lambda: nf.plan(margin=0.03, disagreement=0.1, require="equivalent"),
        lambda rng, plan: nf.compare(*coins(rng, plan.n, 0, 0.1), margin=0.03),
        "equivalent",
    ),
    planned(
        "five comparisons",
        lambda: nf.plan(effect=0.05, disagreement=0.2, comparisons=5),
        lambda rng, plan: nf.compare(*coins(rng, plan.n, 0.05, 0.2), level=0.99),
    ),
    planned(
        "separate 0/1",
        lambda: nf.plan(effect=0.08, baseline=0.85, paired=False),
        lambda rng, plan: nf.compare(
            *(nf.Counts(rng.binomial(plan.n, p), plan.n) for p in (0.85, 0.93))
        ),
    ),
    planned(
        "paired scores",
        lambda: nf.plan(effect=0.4, sd=1),
        lambda rng, plan: nf.compare(*rng.normal([[0], [0.4]], 0.5**0.5, (2, plan.n))),
    ),
    planned(
        "separate scores",
        lambda: nf.plan(effect=0.5, sd=1, paired=False),
        lambda rng, plan: nf.compare(*rng.normal([[0], [0.5]], 1, (2, plan.n)), paired=False),
    ),
    planned(
        "10 answers per item, correlation 0.5",
        lambda: nf.plan(effect=0.04, sd=0.08**0.5, repeats=10, correlation=0.5),
        lambda rng, plan: with_repeats(rng, plan.n, 10),
        quick=300,
    ),
    planned(
        "0/1 with 8 repeats, from a pilot with 3",
        lambda: nf.plan(effect=0.03, pilot=pilot(with_coin_repeats, 50_000, 3), repeats=8),
        lambda rng, plan: with_coin_repeats(rng, plan.n, 8),
    ),
    planned(
        "clusters, from a pilot",
        lambda: nf.plan(effect=0.04, pilot=pilot(with_clusters, 100_000)),
        lambda rng, plan: with_clusters(rng, plan.n),
    ),
    from_pilot("scores of which 30% change", partly_changed, quick=500),
    from_pilot("scores of which 10% change", lambda rng, n: partly_changed(rng, n, 0.1)),
    from_pilot("ratings near the top", ratings, quick=500),
    from_pilot("ratings around 3", lambda rng, n: ratings(rng, n, (0.1, 0.2, 0.4, 0.2), 0.25)),
    from_pilot(
        "gains with a long tail of losses", lambda r, n: (np.zeros(n), 1.4 - r.exponential(size=n))
    ),
    from_pilot("ratings, not worse", lambda r, n: ratings(r, n, shift=0), "not-worse", margin=0.2),
    planned(
        "6 runs, from a pilot with 300",
        lambda: nf.plan(effect=0.15, pilot=pilot(with_runs, 5000, 300), runs=6),
        lambda rng, plan: with_runs(rng, plan.n, 6),
    ),
]
