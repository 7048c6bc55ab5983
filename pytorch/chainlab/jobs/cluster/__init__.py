"""Array jobs on Grid Engine and Slurm.

The `driver` writes a `record` of the job and submits it through a `scheduler`. On each node, the
`runner` runs a task and leaves a `result`. Only a result counts as success: both schedulers have
been seen to report a cancelled job as a successful one.
"""
