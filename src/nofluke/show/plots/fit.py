"""A fitted model: its density, the belief about each parameter, and the way there."""

from functools import partial

import numpy as np

from nofluke.results.fit import Belief, Curves, Density, Fit
from nofluke.show import numbers
from nofluke.show.canvas import BLUE, GREY, INK, ORANGE, RED, SKY, Canvas, Picture
from nofluke.show.numbers import Scale
from nofluke.show.plots import Pictures, intervals, values
from nofluke.show.plots.intervals import MOST_ROWS


def pictures(fit: Fit) -> Pictures:
    curves = fit.curves()
    beliefs = [_belief(fit, belief, belief is curves.beliefs[0]) for belief in curves.beliefs]
    if fit.posterior is not None:
        yield from beliefs
    if curves.density is not None:
        yield (
            "density",
            Picture(
                f"The fitted {fit.family} distribution over the data",
                "Where the two part, the family does not suit the data.",
                partial(_density, fit=fit, density=curves.density),
            ),
        )
    # A named family's parameters have different units, so they share no axis.
    if len(fit.parameters) > 1 and fit.distribution is None:
        estimates = list(fit.parameters.values())[:MOST_ROWS]
        yield (
            "parameters",
            Picture(
                f"The parameters, with {numbers.level(estimates[0].level)} intervals",
                "Each interval is for one parameter at a time.",
                lambda canvas: intervals.scores(canvas, estimates, "value", False),
            ),
        )
    if len(fit.path) > 1:
        yield (
            "path",
            Picture(
                f"The optimiser's path, in {numbers.plural(len(fit.path) - 1, 'step')}",
                "It climbs from a first guess to the parameters that explain the data best.",
                partial(_path, fit=fit, curves=curves),
            ),
        )
    if fit.posterior is None:
        yield from beliefs


def _density(canvas: Canvas, fit: Fit, density: Density) -> None:
    ax, x, y = canvas.ax, density.x, density.y
    counts, edges = values.binned(density.values, within=(x[0], x[-1]))
    # A bar that is narrower than the step between whole numbers still holds that step's chance.
    heights = counts / len(density.values) / np.maximum(np.diff(edges), density.discrete)
    # A density can be infinite at the edge of its support, which would flatten the rest.
    shown = y <= max(3 * heights.max(), np.median(y))
    bars = ax.bar(
        edges[:-1], heights, np.diff(edges), align="edge", color=SKY, alpha=0.55, ec="white"
    )
    canvas.key("data", bars.patches[0])
    style = "o" if density.discrete and len(x) <= 60 else "-"
    canvas.key("fit", ax.plot(x[shown], y[shown], style, color=RED, linewidth=2))
    # A density may have no bound at the edge of its support.
    ax.set_ylim(0, min(ax.get_ylim()[1], 1.6 * heights.max()))
    canvas.x(fit.name or "value")
    ax.locator_params(axis="x", integer=density.discrete)
    canvas.y("probability" if density.discrete else "density")


def _belief(fit: Fit, belief: Belief, first: bool) -> tuple[str, Picture]:
    found, x = fit.parameters[belief.name], belief.x
    main = belief.likelihood if belief.posterior is None else belief.posterior
    kind = "likelihood" if belief.posterior is None else "posterior"

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        if belief.prior is not None:
            canvas.key("prior", ax.plot(x, belief.prior, ":", color=GREY, linewidth=1.8))
        if belief.posterior is not None:
            canvas.key("likelihood", ax.plot(x, belief.likelihood, "--", color=ORANGE, lw=1.8))
        canvas.key(kind, ax.plot(x, main, color=BLUE, linewidth=2))
        inside = (found.low <= x) & (x <= found.high)
        scale = Scale.of(found)
        canvas.mark(found.value, f"estimate {scale.value(found.value)}")
        # With other parameters held still, the curve is narrower than the interval.
        if len(fit.parameters) == 1:
            band = ax.fill_between(x[inside], main[inside], color=SKY, alpha=0.35, linewidth=0)
            canvas.key(f"{numbers.level(found.level)} interval {scale.interval(found)}", band)
        canvas.no_y()
        ax.set_ylim(top=min(ax.get_ylim()[1], 2 * main[np.isfinite(main)].max()))
        canvas.x(belief.name)

    title, caption = f"The likelihood of {belief.name}", "A sharp peak means a precise estimate."
    if belief.posterior is not None:
        title = f"The prior, likelihood and posterior of {belief.name}"
        caption = "The posterior is the prior belief, updated by the data."
    if len(fit.parameters) > 1:
        caption += " The other parameters are held at their estimates."
    return kind if first else f"{kind} {belief.name}", Picture(title, caption, draw)


def _path(canvas: Canvas, fit: Fit, curves: Curves) -> None:
    ax, path = canvas.ax, np.array(fit.path)
    if curves.surface is None:
        across, up = np.arange(len(path)), path[:, -1]
        canvas.x("step")
        ax.locator_params(axis="x", integer=True)
        canvas.y("log posterior" if fit.priors else "log-likelihood")
    else:
        x, y, z = curves.surface
        # Heights fall away steeply, so the contours are spaced by the ground that they enclose.
        levels = np.unique(np.quantile(z[np.isfinite(z)], 1 - np.linspace(0.04, 1, 10) ** 2))
        ax.contour(
            x, y, np.ma.masked_invalid(z), levels, colors=SKY, linewidths=0.8, linestyles="-"
        )
        across, up = path[:, 0], path[:, 1]
        first, second = fit.parameters
        canvas.x(first)
        canvas.y(second)
        ax.grid(visible=False)
    ax.plot(across, up, "o-", color=BLUE, markersize=3.5, linewidth=1.4)
    canvas.key("start", ax.plot(across[0], up[0], "s", color=INK, markerfacecolor="white"))
    canvas.key("estimate", ax.plot(across[-1], up[-1], "*", color=RED, markersize=12))
