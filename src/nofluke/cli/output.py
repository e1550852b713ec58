"""Where a result goes."""

import json
from dataclasses import dataclass

from cyclopts import Parameter

from nofluke.cli import as_flags
from nofluke.results.base import Result


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    """The form of the result.

    Args:
        json: Print the result as strict JSON.
    """

    json: bool = False


def emit(result: Result, output: Output | None, inputs: object = ()) -> None:
    """Print the result. `inputs` holds the verb's arguments, so that no output replaces one."""
    if output is not None and output.json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        print(as_flags(str(result)))
