"""`arrange`: whether items lie on a ring or a path, and in what order, with no labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import nnls

from .._support.arrays import as_array
from ..design.limits import FEWEST_VALUES, LEVEL
from ..design.nuisance import averaging, read_sets
from ..design.sample import Sample
from ..design.settle import Design
from ..design.shared_tokens import Grouping
from ..manifolds.checks import check_labels
from ..plots import Backend
from .gram import Gram
from .orders import Candidate, search_orders, standardised
from .permutation import u_centred
from .scores import places_of
from .sentences import within_frames

MOST_ITEMS = 64  # the search's time grows with about the cube of their number


@dataclass(frozen=True, repr=False, eq=False)
class Arrangement:
    """The outcome of a search for an order.

    Attributes
    ----------
    kind : {"ring", "path"} or None
        What was found. A ring closes, and a path has two ends.
    order : list
        The items along the ring or the path. Where it starts and which way it runs mean nothing.
        If `kind` is None, this is the order that came closest, and noise has one too.
    p : float
        How often a cloud with no order does as well. It pays for the search over orders, kinds
        and layers. It is 1 if clusters or shared tokens fit about as well as any order.
    layer : int
        Where the order leads clusters and shared tokens by most.
    verdict : str
        All this in one line.
    table : DataFrame
        Per ``layer``, the best ``order``: the ``nearest`` kind, its ``alignment``, that of its
        rivals ``tree`` and ``tokens``, and its ``p``.
    components : DataFrame
        Each ``item``, in `order`, along the principal components ``x`` and ``y`` at `layer`.

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> noise = np.random.default_rng(0).normal(size=(12, 100))
    >>> sh.arrange(noise, range(12))
    No order found among 12 items: none fits clearly better than clusters.
    """

    kind: str | None
    order: list[Any]
    p: float
    layer: int
    verdict: str
    table: pd.DataFrame
    components: pd.DataFrame

    def plot(self, backend: Backend = "altair") -> Any:
        """Draw the items by name, in a view that uses no order. A line joins them if they have one.

        Returns an Altair chart, or a Figure with ``backend="matplotlib"``.
        """
        from ..plots.arrangement import arrangement_chart, arrangement_figure

        if backend not in ("altair", "matplotlib"):
            raise ValueError(f"backend must be 'altair' or 'matplotlib', not {backend!r}.")
        return arrangement_chart(self) if backend == "altair" else arrangement_figure(self)

    def __repr__(self) -> str:
        return self.verdict


def arrange(
    X: Any,
    items: Any,
    *,
    blocks: Any = None,
    n_rotations: int = 999,
    random_state: int | np.random.Generator | None = 0,
    site: str | None = None,
) -> Arrangement:
    """Find whether items lie on a ring or a path, and in what order.

    The best order of each layer is a finding if it beats random clouds at p <= 0.01, and fits
    clearly better than nested clusters do. Activations from `record` know their frames, which are
    removed, and their tokens, which the order must beat too.

    Parameters
    ----------
    X, site
        As for `discover`.
    items : array of shape (n,), or the name of a column of the recording's prompts
        The name of each row's item, of which there may be 7 to 64. Rows of one name are averaged.
        Names say nothing of order, even if they are numbers.
    blocks : array of shape (n,), optional
        The rows that belong together, such as a sentence frame. Each block that holds several
        items loses its mean. If most hold one item, the others are left out instead. By default
        they are the frames or the documents of a recording.
    n_rotations : int, default=999
        The random clouds of the test. At least 99 are used, since with fewer none could pass.
    random_state : int or Generator, default=0
        Their seed.

    Returns
    -------
    Arrangement

    Examples
    --------
    >>> import numpy as np
    >>> import shapehappens as sh
    >>> X = sh.plant("circular", np.arange(9), 100, 0.02, np.random.default_rng(0))
    >>> found = sh.arrange(X, list("algorithm"))
    >>> found.kind, "".join(found.order)
    ('ring', 'algorithm')
    """
    design = Design(X, site, items=items, blocks=blocks)
    names, codes = _read_items(design.given["items"], len(design.states))
    sample, left_out = design.screened(check_labels(codes, len(codes)))
    if lost := sorted(set(codes) - set(codes[sample.rows])):
        why = " ".join(left_out)
        raise ValueError(f"No row of the item {names[lost[0]]!r} is left, so leave it out. {why}")
    gram = Gram.of(sample, Grouping(sample.ranks))
    matrices, shared = _inner_products(gram), _shared_tokens(sample)
    count = max(n_rotations, round(1 / LEVEL) - 1)
    candidates = [
        each._replace(tokens=_as_tokens(matrix, shared))
        for matrix, each in zip(
            matrices,
            search_orders([matrices], count, np.random.default_rng(random_state)),
            strict=True,
        )
    ]
    best = max(
        candidates, key=lambda each: (each.passes, each.alignment - max(each.tree, each.tokens))
    )
    at = next(index for index, each in enumerate(candidates) if each is best)
    layers, order = design.layers, [names[index] for index in best.order]
    table = pd.DataFrame(candidates).assign(
        layer=layers,
        nearest=[each.kind for each in candidates],
        p=[each.p for each in candidates],
        order=[[names[index] for index in each.order] for each in candidates],
    )
    x, y = np.pad(places_of(gram, at), [(0, 0), (0, 1)])[best.order, :2].T
    where = f" at layer {layers[at]}" * design.has_layers
    frames = within_frames(sample.nuisance.n_blocks)
    return Arrangement(
        best.kind if best.passes else None,
        order,
        float(table["p"].min()),
        layers[at],
        " ".join([_verdict(best, candidates, order, where), *frames, *left_out]),
        table[["layer", "nearest", "alignment", "tree", "tokens", "p", "order"]],
        pd.DataFrame({"item": order, "x": x, "y": y}),
    )


def _read_items(items: Any, n: int) -> tuple[list[Any], np.ndarray]:
    """Return the distinct items, in alphabetical order, and each row's place among them."""
    items = as_array(items) if hasattr(items, "detach") else items
    items = list(items) if isinstance(items, Iterator) else items
    if pd.api.types.is_list_like(items) and len(items) != n:
        raise ValueError(f"X has {n} rows but there are {len(items)} items: name each row's item.")
    _, first, codes = np.unique(read_sets(items, n, "item"), return_index=True, return_inverse=True)
    if len(first) < FEWEST_VALUES:
        raise ValueError(
            f"arrange needs {FEWEST_VALUES} different items or more, not {len(first)}. "
            "Fewer are too few to tell an order from chance."
        )
    if len(first) > MOST_ITEMS:
        raise ValueError(
            f"arrange takes at most {MOST_ITEMS} different items, not {len(first):,}. "
            "Pass some of them, or use scan for a long list of words."
        )
    column = np.asarray(items)[:, 0] if getattr(items, "ndim", 1) == 2 else items
    return pd.Series(list(column)).iloc[first].tolist(), codes


def _inner_products(gram: Gram) -> np.ndarray:
    """Return those of `Gram.between`, with the items' own lengths, which a rotation needs."""
    inner, equal = gram.inner.astype(float), np.full(len(gram), 1 / len(gram))
    return np.asarray(inner - u_centred(inner - np.stack([*gram.between()]), equal))


def _shared_tokens(sample: Sample) -> np.ndarray:
    """Return ``[k, n, n]``: how much items share their tokens, at each place and at any."""
    means, slots = averaging(sample.ranks), sample.slots
    tokens, codes = np.unique(slots, return_inverse=True)
    one_hot = sparse.eye_array(len(tokens) or 1, format="csr")
    places = [(means @ one_hot[each]).toarray() for each in codes.T]
    anywhere = sum(places, np.zeros((means.shape[0], len(tokens))))[:, tokens >= 0]
    return standardised(np.stack([each @ each.T for each in (anywhere, *places)]))


def _as_tokens(matrix: np.ndarray, shared: np.ndarray) -> float:
    """Return the alignment of the best mix of the ways to share tokens."""
    ways = shared.reshape(len(shared), -1).T
    return float(np.linalg.norm(ways @ nnls(ways, standardised(matrix).ravel())[0]))


def _verdict(best: Candidate, candidates: list[Candidate], order: list[Any], where: str) -> str:
    p = min(each.p for each in candidates)
    if best.passes:
        listed = ", ".join(" ".join(str(item).split()) for item in order)
        doubt = (
            f" Some items share tokens, or their number, which alone aligns at {best.tokens:.2f} "
            f"against the order's {best.alignment:.2f}."
        )
        return f"A {best.kind}{where} (p = {p:.2g}): {listed}." + doubt * (best.tokens >= 0.005)
    start = f"No order found among {len(order)} items"
    if not any(each.alignment for each in candidates):
        return f"{start}: they are all equally alike."
    if any(each.beats(max(each.tree, each.tokens)) for each in candidates):
        return f"{start}: a random cloud can fit as well (p = {p:.2g})."
    is_spelling = any(each.tokens >= each.tree and each.p_cloud <= LEVEL for each in candidates)
    rival = "the tokens that they share" if is_spelling or best.tokens >= best.tree else "clusters"
    return f"{start}: none fits clearly better than {rival}."
