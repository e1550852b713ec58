import sys

from nofluke.cli import main

sys.exit(main())
