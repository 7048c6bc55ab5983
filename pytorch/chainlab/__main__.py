"""`python -m chainlab` is the `chainlab` command."""

import sys

from chainlab.cli import main

sys.exit(main())
