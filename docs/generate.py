"""Write python.md and json.md from the docstrings. A test checks that they are current."""

import dataclasses
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import docstring_parser

import nofluke as nf
from nofluke import results
from nofluke.options import Roles
from nofluke.results.base import Result

PYTHON = """# Python reference

`import nofluke as nf`. Options are keyword-only and mean the same wherever they appear. Bad input
raises `nf.InputError`, a `ValueError`. [Inputs](inputs.md) says what an input can be, and
[Results and JSON](json.md) lists the fields of every result.
`python docs/generate.py` writes this page.
"""
JSON = """# Results and JSON

A result is a frozen dataclass. `to_dict()` and `--json` give its fields under the same names, at
full precision, as strict JSON: an infinite bound is `null`, and a tuple or array is a list. The
outermost object also has `kind`, which names its type. Fields marked † are in Python only. Later
versions may add keys. `python docs/generate.py` writes this page.
"""


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def prose(doc):
    return "\n\n".join(filter(None, [doc.short_description, doc.long_description]))


def parse(thing):
    return docstring_parser.parse(inspect.getdoc(thing) or "", docstring_parser.Style.GOOGLE)


def table(header, rows):
    lines = ["| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]]
    return "\n".join(lines) if rows else ""


def call(name, function):
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    doc = parse(function)
    rows = [[f"`{p.arg_name}`", cell(p.description)] for p in doc.params]
    heading = f"### {name}\n\n`{name}{inspect.Signature(bare)}`"
    return "\n\n".join(filter(None, [heading, prose(doc), table(["Argument", "Meaning"], rows)]))


def python_page():
    public = {name: getattr(nf, name) for name in nf.__all__}
    calls = [call(name, f) for name, f in public.items() if inspect.isfunction(f)]
    inputs = [call(name, public[name]) for name in ("Counts", "Summary")]
    roles = [[f"`{p.arg_name}`", cell(p.description)] for p in parse(Roles).params]
    methods = [
        call(f"{kind.__name__}.{name}", f)
        for kind in record_types()
        for name, f in vars(kind).items()
        if issubclass(kind, Result) and inspect.isfunction(f) and not name.startswith("_")
    ]
    parts = [PYTHON.strip(), "## Calls", *calls, "## Summary inputs", *inputs, "## Roles"]
    parts += [
        prose(parse(Roles)),
        table(["Role", "Meaning"], roles),
        "## Methods of results",
        *methods,
    ]
    return "\n\n".join(parts) + "\n"


def record_types():
    """The result types, then every record that their JSON holds."""
    known = {}
    for module in pkgutil.iter_modules(results.__path__):
        for kind in vars(import_module(f"nofluke.results.{module.name}")).values():
            if isinstance(kind, type) and dataclasses.is_dataclass(kind):
                known[kind.__name__] = kind
    main = [Result, nf.Estimate, nf.Comparison, nf.Leaderboard, nf.Plan]
    found = main + [k for _, k in sorted(known.items()) if issubclass(k, Result) and k not in main]
    for kind in found:
        shown = (f for f in dataclasses.fields(kind) if not f.metadata.get("bulky"))
        for name in re.findall(r"\w+", " ".join(type_name(f) for f in shown)):
            if name in known and known[name] not in found:
                found.append(known[name])
    return found


def type_name(field):
    name = field.type if isinstance(field.type, str) else inspect.formatannotation(field.type)
    return re.sub(r"\b(\w+\.)+(?=\w)", "", name)


def record(kind):
    doc = parse(kind)
    meanings = {p.arg_name: p.description for p in doc.params}
    inherited = (
        {f.name for f in dataclasses.fields(Result)} if kind in Result.__subclasses__() else ()
    )
    rows = [
        [
            f"`{f.name}`" + " †" * bool(f.metadata.get("bulky")),
            "" if f.metadata.get("bulky") else f"`{cell(type_name(f))}`",
            cell(meanings.get(f.name, "")),
        ]
        for f in dataclasses.fields(kind)
        if f.name not in inherited and not f.name.startswith("_")
    ]
    tag = f' Its `kind` is `"{kind.kind}"`.' if inherited else ""
    return f"## {kind.__name__}\n\n{prose(doc)}{tag}\n\n{table(['Field', 'Type', 'Meaning'], rows)}"


def json_page():
    return "\n\n".join([JSON.strip(), *map(record, record_types())]) + "\n"


PAGES = {"python.md": python_page, "json.md": json_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), encoding="utf-8")
