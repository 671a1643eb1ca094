"""Turning exact numbers into colours and lengths."""

from collections.abc import Sequence
from typing import Any

lazy from matplotlib.colors import LinearSegmentedColormap, Normalize

from exactirl.errors import needs_numbers
from exactirl.mdp.model import Model, RewardLike
from exactirl.rewards.conditions import symbolic


def require_numbers(what: str, model: Model, *rewards: RewardLike) -> None:
    """Refuse to draw to scale what depends on a parameter."""
    if symbolic(model, *map(model.expected, rewards)):
        raise needs_numbers(what)


def colour_scale(values: Sequence[float]) -> dict[str, Any]:
    """Return a scale from orange through white, at 0, to blue. Dark text can be read on all of it."""
    low, high = min(*values, 0), max(*values, 0)
    if low == high:
        high = 1
    whole, size = LinearSegmentedColormap.from_list("", ["#f4a868", "white", "#62aedb"]), max(-low, high)
    used = [whole(0.5 + (low + (high - low) * k / 64) / (2 * size)) for k in range(65)]
    return {"cmap": LinearSegmentedColormap.from_list("", used), "norm": Normalize(low, high)}
