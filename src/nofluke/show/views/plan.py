"""How much data a comparison needs."""

from nofluke.results.plan import Plan
from nofluke.show import numbers
from nofluke.show.numbers import amount
from nofluke.show.view import TextTable, View


def view(plan: Plan) -> View:
    goal = f"a true difference of {amount(plan.effect, plan.percent)}"
    if plan.requirement != "better" and plan.margin is not None:
        claim = "within" if plan.requirement == "equivalent" else "not worse by"
        goal = f"that new is {claim} {amount(plan.margin, plan.percent)}, given {goal},"
    chance = f"{plan.power:.1%} of the time"
    headline = f"{plan.n:,} items per model show {goal} {chance}."
    if plan.solved == "n":
        headline = f"You need {plan.n:,} items per model to show {goal} {chance}."
    rows = [("as planned", f"{plan.power:.1%}")]
    rows += [(f"twice the {name}", f"{power:.1%}") for name, power in plan.doubling.items()]
    blocks: list[TextTable | str] = [TextTable(header=("", "power"), rows=rows, align="lr")]
    if len(plan.doubling) > 1:
        blocks.append(f"More {next(iter(plan.doubling))} help most.")
    if plan.exaggeration is not None:
        blocks.append(
            f"A significant result averages {plan.exaggeration:.2f} times the true difference."
        )
    shared = f", shared by {plan.comparisons:,} comparisons" if plan.comparisons > 1 else ""
    return View(headline, blocks, f"Method: {plan.method}, {numbers.level(plan.level)}{shared}.")
