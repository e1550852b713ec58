"""nofluke read"""

from nofluke import InputError
from nofluke.cli.flags import Columns, given
from nofluke.cli.output import Output, emit
from nofluke.saving import check_output, write_whole


def read(
    *paths: str,
    save: str | None = None,
    metric: str | None = None,
    columns: Columns | None = None,
    output: Output | None = None,
) -> None:
    """Show how a file is understood: its format, columns, models and items.

    Example: nofluke read results.csv --save tidy.csv

    Args:
        paths: Files or folders. "-" is standard input.
        save: Write the tidy table, to a .csv, .tsv, .parquet, .jsonl or .xlsx file.
        metric: The metric to read for, where a table has both scores and predictions.
    """
    from nofluke.data import tidy
    from nofluke.verbs.read import understand

    options = given(columns)
    inputs = [*paths, *([options.pop("data")] if "data" in options else [])]
    if not inputs:
        raise InputError("Give the file or folder to read.")
    table, reading = understand(inputs, metric=metric, **options)
    if save is not None:
        read_from = [source.rpartition(" (")[0] for source in reading.sources]
        target = check_output(save, tidy.SUFFIXES, (inputs, columns, read_from))
        write_whole({target: tidy.encoded(table, target.suffix.lower())})
    emit(reading, output, (inputs, columns))
