"""A verb's flags, made from the signature and docstring of its Python function and of `Options`."""

import inspect
import re
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any, Literal, TypeVar, get_origin

from cyclopts import Parameter

import nofluke as nf
from nofluke import options
from nofluke.cli.hints import as_flags, flag_of, negatives
from nofluke.cli.output import Output, emit
from nofluke.cli.scheduler import joined
from nofluke.cli.words import parse_margin

Verb = TypeVar("Verb", bound=Callable[..., Any])

_FIELDS = {field.name: field for field in fields(options.Options)}
_TYPES = {
    "bool": bool,
    "float": float,
    "int": int,
    "Seed": int,
    "tuple[float, float]": tuple[float, float],
}
# These go with a function, which only Python can give.
_PYTHON_ONLY = ("columns", "start")
_REPEATABLE = ("prediction", "truth")
# What is written differently on the command line.
_HELP = {
    "executor": "The address of a Dask scheduler, whose workers then make the random draws.",
    "metric": "Such as accuracy, f1_macro, roc_auc, rmse, median, p95, pass@5 or bleu.",
    "paired": "Whether the models have the same items and seeds, or separate test sets.",
    "prediction": "The model's output, to be scored by --metric. Repeat it for class columns.",
    "rng": "The seed of the random draws.",
    "truth": "The right answers: a column, or a file of references. Repeat it for several.",
}
_CALLS: dict[Callable[..., Any], tuple[str | None, Collection[str]]] = {}


def calls(name: str | None, also: Collection[str] = ()) -> Callable[[Verb], Verb]:
    """Mark a verb whose `**options` are those of `nf.<name>`, and `also` these of `Options`.

    It gets only those that the user set. It returns a result, or a result and whether that meets
    a requirement.
    """

    def mark(verb: Verb) -> Verb:
        _CALLS[verb] = name, also
        return verb

    return mark


def with_flags(verb: Callable[..., Any]) -> Callable[..., Any]:
    """The verb with a flag for each of its options, and with its result printed."""
    if verb not in _CALLS:
        return verb

    @wraps(verb)
    def command(*inputs: Any, output: Output | None = None, **given: Any) -> bool:
        output = output or Output()
        # An input may be written NAME=INPUT.
        read = inputs, [str(word).partition("=")[2] for word in inputs], dict(given)
        output.targets(read)
        if "margin" in given:
            given["margin"] = parse_margin(given["margin"])
        given |= {name: given[name][0] for name in _REPEATABLE if len(given.get(name, ())) == 1}
        with ExitStack() as stack:
            if "executor" in given:
                given["executor"] = stack.enter_context(joined(given["executor"]))
            outcome = verb(*inputs, **given)
        result, met = outcome if isinstance(outcome, tuple) else (outcome, True)
        emit(result, output, read)
        return bool(met)

    *own, _ = inspect.signature(verb).parameters.values()
    flags = _flags(*_CALLS[verb]) | {"output": Output | None}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in flags.items()
        if name not in [parameter.name for parameter in own]
    ]
    command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return command


def _flags(name: str | None, also: Collection[str]) -> dict[str, Any]:
    """Each option of a Python function as an annotation for Cyclopts."""
    helps = _documented(options.Roles) | _documented(options.Options)
    declared: dict[str, tuple[object, object]] = {}
    if name is not None:
        function = getattr(nf, name)
        helps |= _documented(function)
        # What comes first and has no default is the input, as is the first in any case.
        for number, one in enumerate(inspect.signature(function).parameters.values()):
            if one.kind is one.VAR_KEYWORD:
                also = [*also, *(options.ROLES if one.name == "roles" else options.NAMES)]
            elif one.kind is one.KEYWORD_ONLY or (number and one.default is not one.empty):
                declared[one.name] = one.annotation, one.default
    for option in also:
        declared.setdefault(option, (_FIELDS[option].type, _FIELDS[option].default))
    return {
        option: _flag(option, *declared[option], (helps | _HELP).get(option, ""))
        for option in declared
        if option not in _PYTHON_ONLY
    }


def _flag(option: str, annotation: object, default: object, meaning: str) -> Any:
    kind = _type(option, annotation)
    if kind is not bool and default not in (None, "auto"):
        meaning += f" Default {default}."
    group = "Columns" if option in (*options.ROLES, "data", "missing") else "Options"
    negative = negatives(option) if kind is bool else ()
    flag = Parameter(flag_of(option), help=as_flags(meaning), group=group, negative=negative)
    return Annotated[kind | None, flag]


def _type(option: str, annotation: object) -> Any:
    """The first type in an annotation, if a word can spell it. Any other is passed on as text."""
    if option in _REPEATABLE:
        return list[str]
    if option == "margin":
        return str
    if option in _FIELDS and get_origin(choices := _alias(_FIELDS[option].type)) is Literal:
        return choices
    return _TYPES.get(_first(annotation), str)


def _first(annotation: object) -> str:
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return text.partition(" |")[0]


def _alias(annotation: object) -> Any:
    return getattr(options, _first(annotation), None)


def _documented(owner: object) -> dict[str, str]:
    """The entries under Args or Attributes in a docstring."""
    entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", inspect.getdoc(owner) or "", re.M)
    return {name: " ".join(text.split()) for name, text in entries}
