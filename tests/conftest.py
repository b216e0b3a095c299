"""Kernels are tested with bounds checks. Ctrl-C works even if the tests run in the background."""

import os
import signal

os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
signal.signal(signal.SIGINT, signal.default_int_handler)
