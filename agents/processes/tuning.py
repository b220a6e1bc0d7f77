"""Settings for the processes that are all ours. A program that imports Sutler keeps its own."""

import gc
import os

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ALLOCATIONS_PER_COLLECTION = 20_000
"""Records form few cycles, and a large operation keeps many of them, so frequent collection only costs."""


def tune_process() -> None:
    """Call it before NumPy is imported.

    Our arrays are small and our processes many, so further BLAS threads would only spin. A user's own setting
    stands.
    """
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, "1")
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
