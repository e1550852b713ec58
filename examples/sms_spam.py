"""Do plain word counts filter spam better than TF-IDF?

Both feed multinomial Naive Bayes, after stop words are dropped and words are stemmed. The data
are the SMS Spam Collection of Almeida and Gómez Hidalgo. Give the path of either published form:
UCI's SMSSpamCollection, or Kaggle's spam.csv. It needs scikit-learn and nltk.

    python examples/sms_spam.py SMSSpamCollection
"""

import argparse
import csv
import re
from functools import cache
from pathlib import Path

import numpy as np
from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GroupShuffleSplit
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import nofluke as nf

stem = cache(PorterStemmer().stem)


def read(path):
    """Each message's label and text."""
    if path.suffix.lower() == ".csv":
        # Kaggle's copy is in Latin-1, and some of its texts spill into further columns.
        with path.open(encoding="latin-1", newline="") as file:
            rows = [(row[0], ",".join(row[1:]).rstrip(",")) for row in csv.reader(file) if row][1:]
    else:
        # UCI's has no quoting: a CSV reader would join the lines that follow a stray quote.
        with path.open(encoding="utf-8") as file:
            rows = [line.rstrip("\n").partition("\t")[::2] for line in file if line.strip()]
    if {label for label, _ in rows} != {"ham", "spam"}:
        raise ValueError('each row must start with the label "ham" or "spam", and both must occur')
    return np.array([label for label, _ in rows]), [text for _, text in rows]


def prepare(text):
    """The stems of a message's words, without stop words, and sorted: the models ignore order."""
    words = re.findall(r"[a-z0-9]+", text.lower())
    return " ".join(sorted(stem(word) for word in words if word not in ENGLISH_STOP_WORDS))


def split(messages):
    """Training and test rows. Messages that read the same to the models stay on one side."""
    splitter = GroupShuffleSplit(n_splits=1, test_size=0.25, random_state=0)
    return next(splitter.split(messages, groups=messages))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path, help="SMSSpamCollection or spam.csv")
    path = parser.parse_args().path
    try:
        labels, texts = read(path)
    except (OSError, ValueError, csv.Error) as error:
        parser.error(f"{path} cannot be read as the SMS Spam Collection: {error}")

    messages = np.array([prepare(text) for text in texts], dtype=object)
    train, test = split(messages)
    print(
        f"{len(labels):,} messages, {np.sum(labels == 'spam'):,} of them spam: "
        f"{len(train):,} to train on and {len(test):,} to test."
    )
    # Copies of one message are right or wrong together, so they count as one cluster.
    table = {"truth": labels[test], "message": np.unique(messages[test], return_inverse=True)[1]}
    for name, vectorizer in (("tf-idf", TfidfVectorizer), ("counts", CountVectorizer)):
        # The vocabulary and the IDF weights are learnt from the training part alone.
        model = make_pipeline(vectorizer(analyzer=str.split), MultinomialNB())
        table[name] = model.fit(messages[train], labels[train]).predict(messages[test])

    roles = {"data": table, "truth": "truth", "cluster": "message"}
    print("\nAccuracy", nf.compare("tf-idf", "counts", metric="accuracy", **roles), sep="\n")
    print("\nF1", nf.compare("tf-idf", "counts", metric="f1", positive="spam", **roles), sep="\n")


if __name__ == "__main__":
    main()
