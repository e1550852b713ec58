"""The command line: arguments in, exit status out."""

import re
import sys
import traceback
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from nofluke import InputError, __version__

DONE, NOT_MET, BAD_INPUT, OUR_FAULT, INTERRUPTED = 0, 1, 2, 3, 130

# Each verb is the function of that name in the module of that name, imported when it is run.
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
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one verb. A verb returns None, or False when a requirement is not met."""
    app = App(
        name="nofluke",
        help="Is the new model really better, or was it luck?",
        version=__version__,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )
    for verb in VERBS:
        app.command(f"nofluke.cli.{verb}:{verb}", name=verb.replace("_", "-"))
    try:
        met = app(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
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
        name, value = match[1].replace("_", "-"), match[2]
        if value in ("True", "False"):
            return f"--{'no-' * (value == 'False')}{name}"
        return f"--{name} {value if ' ' in value else value.strip(chr(34))}".rstrip()

    return re.sub(r"`([a-z_]+)=([^`]*)`", flag, message)
