import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from nofluke.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REAL_FILES = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real():
    """The folder of public files that other people made."""
    if not REAL_FILES.is_dir():
        pytest.skip("the public data files are not in ../shared/data")
    return REAL_FILES


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def hints(self):
        """The arguments of each command that an error offers."""
        lines = self.err.splitlines()
        return [shlex.split(line)[1:] for line in lines if line.startswith("  nofluke ")]


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run
