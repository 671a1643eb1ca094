"""Decline an exact answer that would not fit, before the machine runs out."""

lazy import psutil

from exactirl.errors import Undecided

_ALWAYS_FITS = 1 << 27


def _available() -> int:
    free = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return free


def fits(size: int) -> bool:
    """Tell whether this many more bytes can be held."""
    return size <= _ALWAYS_FITS or size <= _available()


def too_large(what: str, size: int) -> Undecided:
    """Return the error that declines `what`, and names the cheaper questions."""
    return Undecided(
        f"{what} may need {size / 1e9:,.1f} GB, and {_available() / 1e9:,.1f} GB are free. Decisions need "
        "far less: `solve --actions-only` (optimal_actions) gives the optimal actions, and `compare` the "
        "verdict and the certified digits of the distance"
    )
