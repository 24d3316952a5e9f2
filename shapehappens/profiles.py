"""The three scales at which the book runs: which models, and how much data."""

from dataclasses import dataclass, replace
from pathlib import Path

from .experiments import catalogue as hub
from .experiments.corpora.files import Corpus
from .experiments.published import NOISED, REPORTED
from .experiments.subjects import Model
from .experiments.tables import Choice, parts_of
from .experiments.training.schedule import Architecture, Schedule

Models = tuple[Model, ...]


@dataclass(frozen=True)
class Profile:
    """How much of each study to run. The defaults are those of the ``book`` profile."""

    name: str = "book"
    is_toy: bool = False  # a toy grammar stands in for the corpora, and our prompts for theirs

    # The paper
    families: Models = (hub.SMOLLM3, hub.GRANITE, hub.OLMO)  # on these the findings are judged
    sizes: Models = (hub.SMALL, hub.MEDIUM)  # one family, from small to large
    bases: Models = (hub.MEDIUM_BASE,)  # before instruction tuning
    control: Model = hub.UNTRAINED
    own: Model | None = None  # a reader's, on which the scoreboard then reports
    tasks: tuple[str, ...] = tuple(REPORTED)
    size_tasks: tuple[str, ...] = ("date", "periodic")  # for the sizes and the bases
    n: int = 500  # prompts per task
    pool: int = 0  # if above n, so many are drawn, and the first n that are answered right kept
    wordings: int = 12  # of one context, under each question
    noise_tasks: tuple[str, ...] = ("next_month", "season_of", "recall_hour", *NOISED)
    n_edited: int = 48  # prompts that get noise
    sigmas: tuple[float, ...] = (5, 10, 50)  # of the noise
    widths: tuple[int, ...] = (2, 100)  # of the subspace that it lies in
    permutations: int = 499
    samples: int = 3  # of the authors' prompts for the word counts, and of untrained networks

    # The method
    runs: int = 100  # synthetic data sets per case
    searched: Models = (hub.MEDIUM, hub.GPT2, hub.PYTHIA)  # with no labels, each beside its twin
    largest_number: int = 200
    scanned: str | None = None  # words to scan, in place of a whole vocabulary

    # The poster
    encoder: Model = hub.ROBERTA
    multilingual: Model = hub.XLM_ROBERTA
    decoder: Model = hub.GPT2
    sentences: int = 400  # on which layers are measured
    group_n: int = 150  # words in each sample of a class
    resamples: int = 20
    task_schedule: Schedule = Schedule(1, 16, 5e-5)
    task_sentences: int | None = 1280  # the most to fine-tune on
    test_sentences: int | None = 400  # the most to score that on
    gaze_schedule: Schedule = Schedule(50, 8, 5e-5)
    centred_schedule: Schedule = Schedule(5, 8, 5e-5)
    readers: int = 3  # per language
    bert: Model | Architecture = hub.DISTILBERT  # a checkpoint to go on from, or a size to build
    bert_schedule: Schedule = Schedule(1, 16, 1e-3)
    bert_sentences: int | None = 2560  # the most to pre-train on
    bert_held_out: int = 500
    bert_seeds: int = 5
    measures_per_epoch: int = 4
    needs_corpus: bool = False  # pre-train only on text that the reader names

    def corpus(self, *prefixes: str) -> Corpus:
        """Return the corpus files whose names start so."""
        return Corpus(prefixes, self.is_toy)


SMOKE = Profile(
    "smoke",
    is_toy=True,
    families=(hub.SMALL,),
    sizes=(hub.SMALL,),
    bases=(),
    tasks=("date", "date_season", "periodic", "time_of_day"),
    n=30,
    wordings=2,
    noise_tasks=("next_month", "date"),
    n_edited=12,
    sigmas=(50,),
    permutations=99,
    samples=1,
    runs=1,
    searched=(hub.SMALL,),
    largest_number=30,
    scanned="Monday Tuesday Wednesday Thursday Friday Saturday Sunday apple bird car egg house",
    encoder=hub.MINI,
    multilingual=hub.MINI,
    decoder=hub.SMALL,
    sentences=24,
    group_n=12,
    resamples=3,
    task_schedule=Schedule(1, 8, 5e-5),
    task_sentences=24,
    test_sentences=24,
    gaze_schedule=Schedule(1, 16, 5e-5),
    centred_schedule=Schedule(1, 16, 5e-5),
    readers=1,
    bert=Architecture(layers=1, width=128, vocabulary=300),
    bert_held_out=24,
    bert_seeds=2,
    measures_per_epoch=2,
)
PAPER = Profile(
    "paper",
    families=(hub.LLAMA_3B, hub.QWEN, hub.GEMMA),
    sizes=(hub.LLAMA_3B, hub.LLAMA_8B, hub.LLAMA_70B),
    bases=(hub.LLAMA_BASE, hub.QWEN_BASE, hub.GEMMA_BASE),
    size_tasks=tuple(REPORTED),
    pool=3000,
    n_edited=500,
    sigmas=(0.5, 1, 5, 10, 50),
    widths=(2, 5, 10, 50, 100, 500),
    searched=(hub.LLAMA_3B, hub.QWEN, hub.GEMMA),
    largest_number=360,
    sentences=2000,
    resamples=100,
    task_schedule=Schedule(3, 32, 5e-5),
    task_sentences=None,
    test_sentences=None,
    centred_schedule=Schedule(50, 8, 5e-5),
    readers=12,
    bert=Architecture(layers=8, width=512, vocabulary=30_000),
    bert_schedule=Schedule(3, 128, 1e-4),
    bert_sentences=None,
    bert_held_out=10_000,
    bert_seeds=3,
    measures_per_epoch=10,
    needs_corpus=True,
)
PROFILES = {profile.name: profile for profile in (SMOKE, Profile(), PAPER)}


def with_models(name: Choice, model: str | None = None, encoder: str | None = None) -> Choice:
    """Choose a profile in which a reader's own models lead: hub names or folders."""
    given = {"model": model, "encoder": encoder}
    own = {
        role: str(Path(each).resolve()) if Path(each).is_dir() else each
        for role, each in given.items()
        if each
    }
    return parts_of(name) | own if own else name


def get_profile(name: Choice) -> Profile:
    """Return a profile by its name, or by what `with_models` returned."""
    own = parts_of(name)
    if (base := own.pop("name", None)) not in PROFILES:
        raise ValueError(f"Unknown profile {base!r}. The profiles are: {', '.join(PROFILES)}.")
    if not own.keys() <= {"model", "encoder"} or not all(own.values()):
        raise ValueError(f"A profile takes a model and an encoder, each by name: {name!r}.")
    profile = PROFILES[base]
    listed = [each for each in vars(hub).values() if isinstance(each, Model)]
    known = {model.name: model for model in listed if not model.untrained}
    if lead := own.get("model"):
        profile = _led_by(profile, known.get(lead, Model(lead, dtype=profile.families[0].dtype)))
    if encoder := own.get("encoder"):
        model = known.get(encoder, Model(encoder))
        profile = replace(profile, encoder=model, multilingual=model)
    return profile


def _led_by(profile: Profile, model: Model) -> Profile:
    """Put a model first in every study of the paper."""
    for other in (*profile.families, *profile.searched, *profile.sizes, *profile.bases):
        if other != model and other.label == model.label:
            raise ValueError(
                f"{model.name} and {other.name} would both be called {model.label} in the tables. "
                "Use the latter name, or a folder that is called something else."
            )
    return replace(
        profile,
        families=tuple(dict.fromkeys([model, *profile.families])),
        searched=tuple(dict.fromkeys([model, *profile.searched])),
        own=model,
        decoder=model,
    )
