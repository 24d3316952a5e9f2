"""The geometry of language-model representations.

Names load on first use, so that importing the package costs little and never imports torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import shapes as shapes
    from .causal.run import causal_test as causal_test
    from .causal.verdict import CausalResult as CausalResult
    from .data.occurrences import occurrences as occurrences
    from .data.sites import locate as locate
    from .data.tasks import make_task as make_task
    from .data.templates import from_templates as from_templates
    from .inference.arrange import Arrangement as Arrangement
    from .inference.arrange import arrange as arrange
    from .inference.compare import Comparison as Comparison
    from .inference.compare import compare as compare
    from .inference.decompose import Decomposition as Decomposition
    from .inference.decompose import decompose as decompose
    from .inference.discover import Discovery as Discovery
    from .inference.discover import discover as discover
    from .inference.geometry import Geometry as Geometry
    from .manifolds.planted import plant as plant
    from .manifolds.smds import SMDS as SMDS
    from .manifolds.subspaces import Subspace as Subspace
    from .manifolds.subspaces import harmonics as harmonics
    from .manifolds.sweep import best_scores as best_scores
    from .manifolds.sweep import sweep as sweep
    from .models.intervene import Replay as Replay
    from .models.intervene import intervene as intervene
    from .models.layer_profile import layer_profile as layer_profile
    from .models.layer_profile import word_vectors as word_vectors
    from .models.load import load_model as load_model
    from .models.record import record as record
    from .models.recording import Recording as Recording
    from .models.scan import scan as scan
    from .spectrum import Covariance as Covariance
    from .spectrum import Spectrum as Spectrum
    from .spectrum import compare_groups as compare_groups
    from .spectrum import isoscore as isoscore
    from .spectrum import linear_id as linear_id

__version__ = "0.4.0"

_HOMES = {
    "causal_test": ".causal.run",
    "CausalResult": ".causal.verdict",
    "locate": ".data.sites",
    "Comparison": ".inference.compare",
    "compare": ".inference.compare",
    "occurrences": ".data.occurrences",
    "make_task": ".data.tasks",
    "from_templates": ".data.templates",
    "layer_profile": ".models.layer_profile",
    "word_vectors": ".models.layer_profile",
    "arrange": ".inference.arrange",
    "Arrangement": ".inference.arrange",
    "scan": ".models.scan",
    "decompose": ".inference.decompose",
    "Decomposition": ".inference.decompose",
    "discover": ".inference.discover",
    "Discovery": ".inference.discover",
    "Geometry": ".inference.geometry",
    "Subspace": ".manifolds.subspaces",
    "harmonics": ".manifolds.subspaces",
    "plant": ".manifolds.planted",
    "SMDS": ".manifolds.smds",
    "best_scores": ".manifolds.sweep",
    "sweep": ".manifolds.sweep",
    "Replay": ".models.intervene",
    "intervene": ".models.intervene",
    "load_model": ".models.load",
    "record": ".models.record",
    "Recording": ".models.recording",
    "Covariance": ".spectrum",
    "Spectrum": ".spectrum",
    "compare_groups": ".spectrum",
    "isoscore": ".spectrum",
    "linear_id": ".spectrum",
}

__all__ = sorted([*_HOMES, "shapes"])


def __getattr__(name: str) -> Any:
    if name in ("shapes", "store"):
        return import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
