"""Print the calibration table in Markdown. Exit with 1 if a row misses its limit."""

import argparse
import sys

from calibration.harness import rows

parser = argparse.ArgumentParser(prog="python -m calibration", description=__doc__)
parser.add_argument("topics", nargs="*", help="modules to run; all by default")
parser.add_argument("-k", default="", help="only rows whose name holds this text")
parser.add_argument("--trials", type=int, help="studies per row, in place of the row's own number")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

print("| Topic | Setting | Studies | Rate | Limit | Usual method |\n|---|---|--:|--:|---|---|")
missed = 0
for topic, row in rows(arguments.topics):
    if arguments.k not in row.name:
        continue
    trials = arguments.trials or row.trials
    rate = row.measure(trials, seed=arguments.seed)
    limits = [f"≥ {row.floor:.1%}"] * (row.floor > 0) + [f"≤ {row.ceiling:.1%}"] * (row.ceiling < 1)
    if not row.passes(rate, trials):
        missed += 1
        limits.append("**missed**")
    peer = row.peer and f"{row.peer[0]} {row.measure(trials, row.peer[1], arguments.seed):.1%}"
    studies = "exact" if row.exact else f"{trials:,}"
    cells = topic, row.name, studies, f"{rate:.1%}", ", ".join(limits), peer or ""
    print("| " + " | ".join(cells) + " |", flush=True)
sys.exit(bool(missed))
