"""Reading large files: a harness's log, and two long CSV files."""

import hashlib
import json

import numpy as np

from benchmarks.harness import Race, command

JSON_LOOP = """
import json, sys
with open(sys.argv[1]) as lines:
    scores = [json.loads(line)["acc"] for line in lines]
print(sum(scores) / len(scores))
"""
READ_AND_JOIN = """
import polars as pl, sys
print(pl.read_csv(sys.argv[1]).join(pl.read_csv(sys.argv[2]), on="id").height)
"""


def record(number, rng, words):
    """A multiple-choice item of about 3 kB, as lm-evaluation-harness logs it."""

    def text(length):
        start = rng.integers(len(words) - length)
        return " ".join(words[start : start + length])

    question, choices = text(40) + '\n"Which?"', [text(15) for _ in range(4)]
    answers = [[str(-50 * rng.random()), "False"] for _ in choices]
    digest = hashlib.sha256(str(number).encode()).hexdigest()
    return {
        "doc_id": number,
        "doc": {"ind": number, "topic": text(2), "query": question, "choices": choices, "gold": 2},
        "target": "2",
        "arguments": {
            f"gen_args_{i}": {"arg_0": question, "arg_1": choice}
            for i, choice in enumerate(choices)
        },
        "resps": [[answer] for answer in answers],
        "filtered_resps": answers,
        "filter": "none",
        "metrics": ["acc", "acc_norm"],
        **dict.fromkeys(("doc_hash", "prompt_hash", "target_hash"), digest),
        "acc": float(rng.random() < 0.6),
        "acc_norm": float(rng.random() < 0.7),
    }


def samples_file(folder):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("etaoinshr"), rng.integers(2, 9))) for _ in range(5000)]
    path = folder / "samples_quiz_2025-01-01T00-00-00.jsonl"
    bodies = [json.dumps(record(i, rng, words)).partition(",")[2] for i in range(2000)]
    with path.open("w") as file:
        number = 0
        while file.tell() < 10**9:
            file.writelines(f'{{"doc_id": {number + i},{b}\n' for i, b in enumerate(bodies))
            number += len(bodies)
    return command("nofluke", "estimate", path), command("python", "-c", JSON_LOOP, path)


def csv_files(prefix, shuffled):
    def setup(folder):
        import polars as pl

        rng, n = np.random.default_rng(0), 5_000_000
        paths = folder / "old.csv", folder / "new.csv"
        for path in paths:
            ids = pl.Series(rng.permutation(n) if shuffled else np.arange(n))
            columns = {"id": prefix + ids.cast(str), "correct": rng.binomial(1, 0.8, n)}
            pl.DataFrame(columns).write_csv(path)
        return command("nofluke", "compare", *paths), command("python", "-c", READ_AND_JOIN, *paths)

    return setup


RACES = [
    Race(
        "Read a 1 GB lm-eval samples file, whole process", "a json.loads loop", 3, samples_file, 500
    ),
    *(
        Race(
            f"Compare two CSV files of 5,000,000 rows, {kind}, whole process",
            "a bare Polars read and join",
            1 / 1.5,
            csv_files(prefix, shuffled),
        )
        for kind, prefix, shuffled in (
            ("numbered ids in order", "", False),
            ("text ids shuffled", "item-", True),
        )
    ),
]
