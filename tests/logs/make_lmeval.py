"""Write the folder lmeval/ by running lm-evaluation-harness (0.4.13) on made-up tasks.

    pip install lm-eval && python make_lmeval.py

It needs no network and no PyTorch.
"""

import json
import os
import random
import shutil
import tempfile
from pathlib import Path

os.environ |= {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}

import lm_eval
import yaml
from lm_eval.api.registry import register_model
from lm_eval.loggers import EvaluationTracker
from lm_eval.models.dummy import DummyLM
from lm_eval.tasks import TaskManager

OUT = Path(__file__).resolve().parent / "lmeval"
WORDS = ["the", "cat", "sat", "on", "a", "mat", "dog", "ran", "far", "away"]
HOOKS = """
def lengths(doc, results):
    # As RULER: the shortest length is on every item, and is -1 where it does not apply.
    return {"4096": -1.0, str(doc["length"]): float(results[0] == doc["text"])}

def skipping(values):
    kept = [value for value in values if value != -1]
    return sum(kept) / len(kept) if kept else -1

def by_kind(doc, results):
    right = float(results[0] == doc["text"])
    return {"even": right} if doc["n"] % 2 == 0 else {"odd": right}

def right(doc, results):
    return dict.fromkeys(("worst", "percent"), float(results[0] == doc["text"]))

def worst(values):
    return min(values)

def percent(values):
    return 100 * sum(values) / len(values)
"""


class Hook(str):
    """A function of HOOKS, in a task's YAML."""


yaml.add_representer(Hook, lambda out, name: out.represent_scalar("!function", f"hooks.{name}"))


@register_model("parrot")
class Parrot(DummyLM):
    """The dummy model, but it repeats its prompt, and drops a word from every third or so."""

    def generate_until(self, requests, disable_tqdm=False):
        prompts = [request.args[0].split(": ")[-1] for request in requests]
        wrong = random.sample(range(len(prompts)), len(prompts) // 3 + random.randrange(2))
        return [text.partition(" ")[2] if i in wrong else text for i, text in enumerate(prompts)]


def task(name, size, kind, metrics, **more):
    draw = random.Random(name)
    with Path(f"{name}.jsonl").open("w") as file:
        for n in range(size):
            text = " ".join(draw.choices(WORDS, k=6))
            doc = {"n": n, "text": text, "gold": draw.randrange(2), "length": 4096 << n % 2}
            print(json.dumps(doc | more.get("doc", {})), file=file)
    config = {
        "task": name,
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": f"{name}.jsonl"}},
        "test_split": "test",
        "output_type": kind,
        "doc_to_text": "Say: {{text}}",
        "doc_to_target": "gold" if kind == "multiple_choice" else "text",
        "metric_list": [m if isinstance(m, dict) else {"metric": m} for m in metrics],
    }
    if kind == "multiple_choice":
        config["doc_to_choice"] = ["no", "yes indeed"]
    if "hook" in more:
        config["process_results"] = Hook(more["hook"])
    Path(f"tasks/{name}.yaml").write_text(yaml.dump(config))


def group(name, members, metric, *, by_size):
    averaged = [{"metric": metric, "weight_by_size": by_size}]
    config = {"group": name, "task": members, "aggregate_metric_list": averaged}
    Path(f"tasks/{name}.yaml").write_text(yaml.dump(config))


def own(name, aggregation):
    return {"metric": name, "aggregation": aggregation, "higher_is_better": True}


def define():
    Path("tasks").mkdir()
    Path("tasks/hooks.py").write_text(HOOKS)
    for name, size in (("small", 3), ("middle", 5), ("large", 12)):
        task(name, size, "multiple_choice", ["acc", "acc_norm", "f1"])
    group("inner", ["small", "middle"], "acc", by_size=True)
    group("outer", ["inner", "large"], "acc", by_size=False)
    group("normed", ["small", "large"], "acc_norm", by_size=True)
    group("labels", ["middle", "large"], "f1", by_size=True)
    lengths = [own(name, Hook("skipping")) for name in ("4096", "8192")]
    task("needle", 10, "generate_until", lengths, hook="lengths")
    task("needle_long", 4, "generate_until", lengths, hook="lengths", doc={"length": 8192})
    task("some", 9, "generate_until", [own("odd", "mean"), own("even", "mean")], hook="by_kind")
    custom = [own("worst", Hook("worst")), own("percent", Hook("percent"))]
    task("custom", 6, "generate_until", custom, hook="right")
    task("translate", 6, "generate_until", ["chrf++", "chrf", "bleu"])
    task("text", 4, "loglikelihood_rolling", ["word_perplexity", "bits_per_byte"])
    task("echo", 4, "generate_until", ["exact_match"])
    task("echo_more", 3, "generate_until", ["exact_match"])


def run(folder, tasks, model="pretrained=org/m", seed=0, **options):
    tracker = EvaluationTracker(output_path=str(OUT / folder))
    results = lm_eval.simple_evaluate(
        "parrot",
        model,
        tasks=tasks,
        task_manager=TaskManager(include_path="tasks", include_defaults=False),
        evaluation_tracker=tracker,
        bootstrap_iters=0,
        random_seed=seed,
        **options,
    )
    samples = results.pop("samples")
    # These describe the machine.
    for key in ("pretty_env_info", "git_hash", "upper_git_hash"):
        results[key] = None
    tracker.save_results_aggregated(results, samples)
    for name, rows in samples.items():
        tracker.save_results_samples(name, rows)


def main():
    shutil.rmtree(OUT, ignore_errors=True)
    define()
    for name in ("outer", "normed", "labels", "needle", "needle_long", "some", "custom"):
        run(name, [name], seed=1)
    run("translate", ["translate"])
    run("text", ["text"])
    for seed, path in enumerate(("/ckpt/step-2000", "./tuned", "org/m")):
        run("checkpoints", ["echo"], f"pretrained={path}", seed)
    for seed, revision in enumerate(("step1000", "step2000")):
        run("revisions", ["echo"], f"pretrained=org/m,revision={revision}", seed)
    for temperature in (0.0, 0.7):
        for name in ("echo", "echo_more"):
            run("temperatures", [name], gen_kwargs={"temperature": temperature})
    for seed in range(3):
        run("reruns", ["echo"], seed=seed, batch_size=seed + 1)
    for path in OUT.rglob("results*.json"):
        path.write_text(path.read_text().replace(f"{Path.cwd()}/", ""))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
