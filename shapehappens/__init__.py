"""The geometry of language-model representations.

Names load on first use, so that importing the package costs little and never imports torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import shapes
    from .data.tasks import make_task
    from .diagnostics import layer_profile
    from .manifolds.discover import discover
    from .manifolds.smds import SMDS
    from .manifolds.sweep import sweep
    from .models.intervene import intervene
    from .models.record import record
    from .spectrum import Covariance, Spectrum, compare_groups, isoscore, linear_id

__all__ = [
    "SMDS", "Covariance", "Spectrum", "compare_groups", "discover", "intervene", "isoscore",
    "layer_profile", "linear_id", "make_task", "record", "shapes", "sweep",
]  # fmt: skip

_HOMES = {
    "SMDS": ".manifolds.smds",
    "Covariance": ".spectrum",
    "Spectrum": ".spectrum",
    "compare_groups": ".spectrum",
    "discover": ".manifolds.discover",
    "intervene": ".models.intervene",
    "isoscore": ".spectrum",
    "layer_profile": ".diagnostics",
    "linear_id": ".spectrum",
    "make_task": ".data.tasks",
    "record": ".models.record",
    "sweep": ".manifolds.sweep",
}


def __getattr__(name: str) -> Any:
    if name == "shapes":
        return import_module(".shapes", __name__)
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
