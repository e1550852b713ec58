"""The command line: arguments in, exit status out."""

import gc
import io
import re
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from nofluke import InputError, __version__
from nofluke.cli.hints import command

DONE, NOT_MET, BAD_INPUT, OUR_FAULT, INTERRUPTED = 0, 1, 2, 3, 130

# Each verb is the function of that name in the module of that name, imported when it is needed.
VERBS = (
    "compare",
    "estimate",
    "leaderboard",
    "plan",
    "adjust",
    "bootstrap",
    "test",
    "describe",
    "fit",
    "probability_better",
    "simulate",
    "read",
    "ledger",
    "draw",
)


def run() -> int:
    """The `nofluke` program.

    A short run is mostly imports, whose objects all live to the end. Not searching them for
    garbage, on the way or at exit, saves an eighth of its time.
    """
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one verb. A verb returns None, or False when a requirement is not met."""
    from cyclopts import App, CycloptsError, Parameter

    from nofluke.show.plain import STAND_IN

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=STAND_IN)
    app = App(
        name="nofluke",
        help="Is the new model really better, or was it luck?",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )
    words = sys.argv[1:] if arguments is None else list(arguments)
    for verb in [verb for verb in VERBS if [verb.replace("_", "-")] == words[:1]] or VERBS:
        app.command(getattr(import_module(f"nofluke.cli.{verb}"), verb))
    try:
        met = app(words, exit_on_error=False, print_error=False)
    except InputError as error:
        commands = error.ways_out(lambda hint: command(words, hint))
        print(f"nofluke: {as_flags(error.message)}{commands}", file=sys.stderr)
        return BAD_INPUT
    except CycloptsError as error:
        print(f"nofluke: {as_flags(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:
        traceback.print_exc()
        print("nofluke: this is a fault of ours, not of your input.", file=sys.stderr)
        return OUR_FAULT
    return NOT_MET if met is False else DONE


def as_flags(message: str) -> str:
    """Respell the Python options in a message, such as `missing="drop"`, as flags."""

    def flag(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        name, value = match[1].replace("_", "-"), match[2]
        if value in ("True", "False"):
            return f"--{'no-' * (value == 'False')}{name}"
        return f"--{name} {value if ' ' in value else value.strip(chr(34))}".rstrip()

    # Text in quotes is the user's, and stays as it is.
    return re.sub(r'"[^"\n]*"|`([a-z_]+)=([^`]*)`', flag, message)
