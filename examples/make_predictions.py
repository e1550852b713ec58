"""Write old.csv and new.csv: two classifiers' predictions on held-out handwritten digits.

The images are scikit-learn's copy of the UCI optical digits set, by E. Alpaydin and C. Kaynak.
"""

import csv
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MODELS = {
    "old": KNeighborsClassifier(),
    "new": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
}

if __name__ == "__main__":
    images, digits = load_digits(return_X_y=True)
    train, test = train_test_split(
        np.arange(len(digits)), train_size=120, test_size=500, stratify=digits, random_state=0
    )
    test.sort()
    for name, model in MODELS.items():
        predictions = model.fit(images[train], digits[train]).predict(images[test])
        with Path(__file__).with_name(f"{name}.csv").open("w", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(["id", "truth", "prediction", "correct"])
            for item, truth, prediction in zip(test, digits[test], predictions, strict=True):
                table.writerow([f"digit-{item:04}", truth, prediction, int(truth == prediction)])
