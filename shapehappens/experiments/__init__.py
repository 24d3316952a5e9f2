"""The book's half: what its chapters share, and what runs the studies that they define."""

from .studies import study
from .tables import results

__all__ = ["results", "study"]
