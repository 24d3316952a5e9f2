"""The three scales at which the book runs: which models, and how much data.

A study's own settings lie beside it, in its part's ``settings.py``.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from .experiments.catalogue import (
    GPT2,
    LARGE,
    LLAMA,
    MEDIUM,
    MEDIUM_BASE,
    MINI,
    PAPER_PAIRS,
    PYTHIA,
    ROBERTA,
    SMALL,
    UNTRAINED,
    XLM_ROBERTA,
    Model,
    in_bfloat16,
)
from .experiments.method import settings as method
from .experiments.paper import settings as paper
from .experiments.poster.settings import PAPER_POSTER, SMOKE_POSTER, Poster
from .experiments.solver import settings as solver

# A profile's name, or what `with_models` returns. Both can be a chapter's parameter.
Choice = str | Mapping[str, str]


@dataclass(frozen=True)
class Profile:
    """How much of each experiment to run.

    Attributes
    ----------
    name
        ``smoke``, ``book`` or ``paper``.
    n
        Prompts per task.
    families
        The models that are compared with one another. The first leads the chapters.
    control
        The untrained network that stands beside them.
    sizes
        One family from small to large.
    scale_only
        Those of `sizes` that are too slow for more than the comparison of sizes.
    scale_n
        Prompts per task in that comparison, the same for every size.
    tuning
        Pairs of a base model and its instruction-tuned twin.
    cue_models
        The models on which one context is read under several cues.
    pool
        If set, this many prompts are drawn and the first `n` that the model answers correctly
        are kept, as in the paper.
    n_permutations
        For each test of `discover`.
    runs
        Synthetic data sets per condition of the calibration and recovery studies.
    twins
        Further untrained networks, each with its own seed.
    edits
        The settings of the chapter on interventions.
    poster
        The settings of the chapters on IsoScore and Linear-ID.
    unnamed
        The settings of the chapter on shapes that are on no menu.
    solvers, larger
        The settings of the chapters on a model that can do the task, and one of the paper's size.
    own_prompts
        The settings of the studies on the authors' own prompts.
    windows
        The settings of the study of how the dates of a prompt are drawn.
    """

    name: str
    n: int
    families: tuple[Model, ...]
    control: Model
    sizes: tuple[Model, ...]
    tuning: tuple[tuple[Model, Model], ...]
    cue_models: tuple[Model, ...]
    scale_only: tuple[Model, ...] = ()
    scale_n: int = 500
    pool: int | None = None
    n_permutations: int = 499
    runs: int = 100
    twins: int = 5
    edits: paper.Edits = field(default_factory=paper.Edits)
    poster: Poster = field(default_factory=Poster)
    unnamed: method.Unnamed = field(default_factory=method.Unnamed)
    solvers: solver.Solvers = field(default_factory=solver.Solvers)
    larger: paper.Larger = field(default_factory=paper.Larger)
    own_prompts: paper.OwnPrompts = field(default_factory=paper.OwnPrompts)
    windows: paper.Windows = field(default_factory=paper.Windows)

    @property
    def models(self) -> list[Model]:
        """The models that read every task, the control last."""
        bases = [model for pair in self.tuning for model in pair]
        listed = dict.fromkeys([*self.families, *self.sizes, *bases, self.control])
        return [model for model in listed if model not in self.scale_only]


PROFILES = {
    "smoke": Profile(
        "smoke",
        n=30,
        families=(SMALL,),
        control=UNTRAINED,
        sizes=(SMALL,),
        tuning=((UNTRAINED, SMALL),),  # a stand-in pair, so that no second model is downloaded
        cue_models=(SMALL,),
        n_permutations=99,
        scale_n=30,
        runs=2,
        twins=1,
        unnamed=method.SMOKE_UNNAMED,
        solvers=solver.SMOKE_SOLVERS,
        larger=paper.SMOKE_LARGER,
        own_prompts=paper.SMOKE_OWN_PROMPTS,
        windows=paper.SMOKE_WINDOWS,
        edits=paper.SMOKE_EDITS,
        poster=SMOKE_POSTER,
    ),
    "book": Profile(
        "book",
        n=500,
        families=(MEDIUM, GPT2, PYTHIA),
        control=UNTRAINED,
        sizes=(SMALL, MEDIUM, LARGE),
        scale_only=(LARGE,),
        scale_n=250,
        tuning=((MEDIUM_BASE, MEDIUM),),
        cue_models=(MEDIUM, SMALL),
    ),
    "paper": Profile(
        "paper",
        n=500,
        pool=3000,
        families=tuple(tuned for _, tuned in PAPER_PAIRS),
        control=UNTRAINED,
        sizes=(
            LLAMA,
            in_bfloat16("meta-llama/Llama-3.1-8B-Instruct", four_bit=True),
            in_bfloat16("meta-llama/Llama-3.1-70B-Instruct", four_bit=True),
        ),
        tuning=PAPER_PAIRS,
        cue_models=(LLAMA,),
        unnamed=method.PAPER_UNNAMED,
        edits=paper.PAPER_EDITS,
        poster=PAPER_POSTER,
    ),
}


_PINNED = (SMALL, MEDIUM, MEDIUM_BASE, LARGE, GPT2, PYTHIA, ROBERTA, XLM_ROBERTA, MINI)


def with_models(name: Choice, model: str | None = None, encoder: str | None = None) -> Choice:
    """Choose a profile in which a reader's own models lead: hub names or folders."""
    given = {"model": model, "encoder": encoder}
    own = {
        role: str(Path(each).resolve()) if Path(each).is_dir() else each
        for role, each in given.items()
        if each
    }
    return settings_of(name) | own if own else name


def settings_of(choice: Choice) -> dict[str, str]:
    """Return a choice's ``name``, and its ``model`` and ``encoder`` if it has them."""
    return {"name": choice} if isinstance(choice, str) else dict(choice)


def get_profile(name: Choice) -> Profile:
    """Return a profile by its name, or by what `with_models` returned."""
    own = settings_of(name)
    if (base := own.pop("name", None)) not in PROFILES:
        raise ValueError(f"Unknown profile {base!r}. The profiles are: {', '.join(PROFILES)}.")
    if not own.keys() <= {"model", "encoder"} or not all(own.values()):
        raise ValueError(f"A profile takes a model and an encoder, each by name: {name!r}.")
    profile = PROFILES[base]
    known = {model.name: model for model in (*profile.sizes, *profile.models, *_PINNED)}
    if lead := own.get("model"):
        profile = _led_by(profile, known.get(lead, Model(lead, dtype=profile.families[0].dtype)))
    if encoder := own.get("encoder"):
        model = known.get(encoder, Model(encoder))
        profile = replace(
            profile, poster=replace(profile.poster, english=model, multilingual=model)
        )
    return profile


def _led_by(profile: Profile, model: Model) -> Profile:
    """Put a model first wherever models are compared, and alone where they are edited."""
    for other in (*profile.models, *profile.sizes):
        if other != model and other.label == model.label:
            raise ValueError(
                f"{model.name} and {other.name} would both be called {model.label} in the tables. "
                "Use the latter name, or a folder that is called something else."
            )
    return replace(
        profile,
        families=tuple(dict.fromkeys([model, *profile.families])),
        cue_models=tuple(dict.fromkeys([model, *profile.cue_models])),
        scale_only=tuple(other for other in profile.scale_only if other != model),
        edits=replace(profile.edits, models=(model,)),
        poster=replace(profile.poster, decoder=model),
        unnamed=replace(
            profile.unnamed, models=tuple(dict.fromkeys([model, *profile.unnamed.models]))
        ),
    )
