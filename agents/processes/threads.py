"""Our arrays are small and our processes many, so further BLAS threads would only spin."""

import os

_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def use_one_thread() -> None:
    """Call it before NumPy is imported. A user's own setting stands."""
    for variable in _VARIABLES:
        os.environ.setdefault(variable, "1")
