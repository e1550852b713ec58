"""Which column is what, from the columns' names."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from nofluke.errors import InputError, listing, nearest, quote

# Where a table has several names from one list, the first is taken, except for the score.
SYNONYMS = {
    "model": "model model_name model_id system system_name submission classifier algorithm",
    "item": "item item_id question_id example_id instance_id id sample_id qid problem_id doc_id "
    "task_id prompt_id query_id test_id case_id test_case_id image_id utterance_id segment_id "
    "record_id unique_id uid uuid",
    "cluster": "cluster cluster_id",
    "repeat": "repeat epoch repetition rep repeat_id replicate attempt trial sample "
    "sample_idx sample_index",
    "run": "run seed random_seed training_seed run_id",
    "fold": "fold fold_id cv_fold",
    "task": "task subtask task_name slice dataset dataset_name benchmark benchmark_id",
    "human": "human human_label human_score",
    "denominator": "denominator",
    "weight": "weight sample_weight",
    "truth": "truth ground_truth y_true true_label gold gold_label label labels target actual "
    "reference references ref expected true y true_class correct_answer gold_answer "
    "true_answer reference_answer expected_answer expected_output",
    "prediction": "prediction predictions pred preds y_pred predicted predicted_label pred_label "
    "y_hat hypothesis hyp predicted_class pred_class predicted_answer pred_answer model_answer",
}
SCORES = (
    "score scores correct is_correct correctness acc accuracy acc_norm resolved pass1 pass_at_1 "
    "pass passed success solved exact_match em f1 reward grade judge judge_score"
)
# These name a score only if nothing above does.
LESSER_SCORES = "result outcome value"
PROBABILITIES = "probability prob proba y_prob y_proba y_score pred_prob pred_proba p score"
# These are the other of prediction and truth only in a table that has one of the two.
_COUNTERPARTS = {"truth": "answer", "prediction": "output model_output response answer"}
# Words in the names of numbers that are logged beside the answers, and do not grade them.
_BYSTANDERS = (
    "time latency duration seconds cost tokens length len confidence prob probability logprob "
    "temperature step id idx index"
)
# A score is better when lower if its name has one of the first words and none of the second.
LOSSES = (
    "loss error errors err latency cost wer cer ter mae mse rmse mape nll perplexity ppl logloss "
    "brier time duration seconds runtime regret bpb toxicity toxic failed failure wrong incorrect "
    "hallucinated hallucination"
)
GAINS = "neg negative acc accuracy correct pass passed success free no reduction saved"
# Whether a column holds numbers, or yes and no.
IsNumeric = Callable[[str], bool]


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+\d*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def lower_is_better(name: str) -> bool | None:
    """The direction that a score's name carries, if any."""
    parts = words(name)
    if parts & {*GAINS.split(), "resolved", "solved", "f1", "pass1", "reward"}:
        return None if parts & {"no"} else False
    if parts & set(LOSSES.split()):
        return True
    return False if plain(name) in ("iscorrect", "exactmatch", "em", "correctness") else None


def called(columns: Collection[str], synonyms: str) -> list[str]:
    """The columns that have one of these names, in the order of the names."""
    rank = {name: i for i, name in enumerate(synonyms.replace("_", "").split())}
    return sorted((c for c in columns if plain(c) in rank), key=lambda c: rank[plain(c)])


def scores_among(columns: Collection[str]) -> list[str]:
    """The columns with a usual name for a score, or else such fields of nested records."""
    return called(columns, SCORES) or [c for c in columns if called(c.split(".")[1:][-1:], SCORES)]


def find(name: str, columns: Collection[str]) -> str | None:
    """The column of this name: exactly, or but for case and punctuation, or as a nested field."""
    if name in columns:
        return name
    for found in (
        [c for c in columns if plain(c) == plain(name) != ""],
        [c for c in columns if c.endswith("." + name)],
    ):
        if len(found) == 1:
            return found[0]
    return None


def require(name: Any, columns: Collection[str], place: str, option: str | None = None) -> str:
    """The column that the user named."""
    if not isinstance(name, str | int):
        raise InputError(f"`{option}=` takes the name of a column in {place}, not an array.")
    if (found := find(str(name), columns)) is None:
        purpose = f" for `{option}=`" if option else ""
        raise InputError(
            f"{place} has no column {quote(name)}{purpose}. It has {listing(columns, 20)}."
            + nearest(name, columns)
        )
    return found


def is_off(value: Any, columns: Collection[str] = ()) -> bool:
    """Whether a role is switched off."""
    return value is False or (isinstance(value, str) and value == "none" and value not in columns)


def is_rows(value: Any, columns: Collection[str] = ()) -> bool:
    """Whether a role says that each row is its own repeat, run, fold or task."""
    return value is True or (isinstance(value, str) and value == "rows" and value not in columns)


def assign(columns: Sequence[str], roles: Mapping[str, Any], place: str) -> dict[str, str]:
    """The column for each role: the user's choice, else a usual name. See `measured` for scores."""
    if len(columns) == 1 and not roles.keys() & SYNONYMS.keys() and not called(columns, "id item"):
        return {role: require(name, columns, place, role) for role, name in roles.items()}
    taken = {
        role: require(name, columns, place, role)
        for role, name in roles.items()
        if not is_off(name, columns) and not is_rows(name, columns)
    }
    for role, synonyms in SYNONYMS.items():
        free = [column for column in columns if column not in taken.values()]
        found = [] if role in roles else called(free, synonyms)
        if len(found) > 1 and plain(found[0]) == plain(found[1]):
            raise InputError(
                f"{place} has two columns that could be the {role}: {listing(found[:2])}. "
                f"Choose one with `{role}=`."
            )
        if found:
            taken[role] = found[0]
    if "item" not in taken and "item" not in roles and plain(taken.get("repeat", "")) == "sample":
        taken["item"] = taken.pop("repeat")
    return taken


def measured(
    columns: Sequence[str],
    taken: Mapping[str, str],
    chosen: Collection[str],
    needs: Sequence[str] | None,
    is_numeric: IsNumeric,
    place: str,
) -> dict[str, str]:
    """The columns that the metric reads.

    `is_numeric` is asked only if no column has a usual name for a score.
    """
    free = [column for column in columns if column not in taken.values()]
    found = dict(taken)
    if len(absent := _COUNTERPARTS.keys() - taken.keys()) == 1:
        spare = called(free, _COUNTERPARTS[role := absent.pop()])[:1]
        if spare and (needs or not graders([c for c in free if c not in spare], is_numeric)):
            found[role] = spare[0]
    if needs is None:
        asked = "score" not in chosen and ("prediction" in chosen or "truth" in chosen)
        scored = "score" in taken or scores_among(free)
        predicted = "prediction" in found and "truth" in found
        needs = ("prediction", "truth") if predicted and (asked or not scored) else ("score",)
    if "prediction" in needs and "prediction" not in found:
        others = [taken["score"]] if "score" in taken else called(free, PROBABILITIES)
        others = others or (free if len(free) == 1 and "truth" in found else [])
        found |= {"prediction": others[0]} if others else {}
    if "score" in needs and "score" not in found:
        found["score"] = only_score(free, columns, is_numeric, place)
    for role in needs:
        if role not in found:
            raise InputError(
                f"The metric needs {' and '.join(needs)}, but {place} has no column for the "
                f"{role}. It has {listing(columns, 20)}. Name one with `{role}=`, or leave out "
                "`metric=` to average a score."
            )
    optional = ("denominator", "human") if "score" in needs else ("human",)
    return {role: found[role] for role in (*needs, *optional) if role in found}


def graders(columns: Sequence[str], is_numeric: IsNumeric) -> list[str]:
    """The columns of numbers that could grade the answers."""
    return [c for c in columns if words(c).isdisjoint(_BYSTANDERS.split()) and is_numeric(c)]


def only_score(
    free: Sequence[str], columns: Sequence[str], is_numeric: IsNumeric, place: str
) -> str:
    """The one column among `free` that can be the score."""
    found = scores_among(free)
    if not found:
        numeric = [column for column in free if is_numeric(column)]
        telling = [c for c in numeric if lower_is_better(c) is not None]
        found = called(numeric, LESSER_SCORES)
        # A time or a cost is often a bystander, so it never wins over another column of numbers.
        found = found or (telling if len(telling) == 1 and "loss" in words(telling[0]) else numeric)
        found = found or called(free, LESSER_SCORES) or list(free if len(free) == 1 else ())
    if len(found) > 1:
        raise InputError(
            f"{place} has {len(found)} columns that could be the score: {listing(found)}. Choose "
            "one with `score=`. If each is a model, give their names as inputs and the table as "
            "`data=`."
        )
    if not found:
        raise InputError(
            f"{place} has no column of scores. It has {listing(columns, 20)}. Name one with "
            "`score=`, or name `prediction=` and `truth=`."
        )
    return found[0]
