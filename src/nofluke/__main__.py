import sys

from nofluke.cli import run

sys.exit(run())
