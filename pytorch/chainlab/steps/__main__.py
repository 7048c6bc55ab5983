"""`python -m chainlab.steps` is what a step's `call` does, for jobs, which may run elsewhere."""

import sys

from chainlab.errors import exit_status
from chainlab.steps.lib.calling import call

sys.exit(exit_status(call, sys.argv[1:]))
