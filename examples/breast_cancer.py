"""Does logistic regression beat linear regression at telling tumours apart?

Both models see one feature: the first principal component of the Wisconsin breast cancer data,
which come with scikit-learn. Label 1 is benign.

    python examples/breast_cancer.py --plot curves.png
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nofluke as nf


def split():
    """The component and the label, for the training two thirds and the test third."""
    train, test, y_train, y_test = train_test_split(
        *load_breast_cancer(return_X_y=True), test_size=0.33, random_state=42
    )
    # The scaling and the component are learnt from the training part alone.
    reduce = make_pipeline(StandardScaler(), PCA(1)).fit(train)
    return reduce.transform(train), reduce.transform(test), y_train, y_test


def logistic(coefficients, data):
    """The log-likelihood of each label."""
    x, y = data
    log_odds = coefficients[0] + coefficients[1] * x
    return y * log_odds - np.logaddexp(0, log_odds)


def draw(path, x, y, curves):
    figure = Figure(figsize=(7, 4), layout="constrained")
    ax = figure.subplots()
    grid = np.linspace(x.min(), x.max(), 300)[:, None]
    ax.scatter(x, y, marker="|", color="0.35", alpha=0.5, label="test tumours")
    for (name, curve), colour in zip(curves.items(), ("#E69F00", "#0072B2"), strict=True):
        ax.plot(grid, curve(grid), color=colour, label=f"{name} regression")
    ax.axhline(0.5, color="0.6", linestyle=":", label="decision threshold")
    ax.set(xlabel="first principal component", ylabel="predicted chance of benign")
    ax.set_ylim(-0.25, 1.25)
    ax.legend(frameon=False)
    figure.savefig(path, dpi=150)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--plot", metavar="FILE", help="draw the fitted curves there")
    arguments = parser.parse_args()

    x_train, x_test, y_train, y_test = split()
    line = LinearRegression().fit(x_train, y_train)
    # With no penalty, scikit-learn's coefficients are those that nf.fit gives intervals for.
    sigmoid = LogisticRegression(C=np.inf, tol=1e-8).fit(x_train, y_train)
    curves = {"linear": line.predict, "logistic": lambda x: sigmoid.predict_proba(x)[:, 1]}
    if arguments.plot:
        draw(arguments.plot, x_test, y_test, curves)

    print(
        nf.fit((x_train[:, 0], y_train), logistic, start={"intercept": 0, "slope": 0}), end="\n\n"
    )
    right = {name: (curve(x_test) > 0.5) == y_test for name, curve in curves.items()}
    for name, scores in right.items():
        print(f"{name} regression: {scores.sum()} of {len(scores)} right")
    print()
    print(nf.compare("linear", "logistic", data=right, lower_is_better=False))


if __name__ == "__main__":
    main()
