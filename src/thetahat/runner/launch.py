"""Starts a worker process. It imports little, so that a worker loads SymPy while the rest is set up."""

import os
import subprocess
import sys

# The same output on every run, and one thread for numerics: the workers are the parallelism.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def launch() -> "subprocess.Popen[bytes]":
    # -P keeps a user's statistics.py or random.py from hiding the standard library's.
    command = [sys.executable, "-P", "-m", "thetahat.runner.worker"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | _ENVIRONMENT)
