"""The three scales at which the book runs: which models, and how much data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from .models.schedule import Architecture, Schedule

# A profile's name, or what `with_models` returns. Both can be a chapter's parameter.
Choice = str | Mapping[str, str]


@dataclass(frozen=True)
class Model:
    """A model as an experiment names it.

    Attributes
    ----------
    name
        Its name on the Hugging Face hub.
    revision
        The commit to load. None means the newest, which is looked up before each run.
    untrained
        Use the architecture with freshly drawn weights, as a control.
    seed
        The seed of those weights.
    dtype
        The precision of the weights. A device without bfloat16 uses float32.
    four_bit
        Quantise the weights to 4 bits.
    """

    name: str
    revision: str | None = None
    untrained: bool = False
    seed: int = 0
    dtype: str = "float32"
    four_bit: bool = False

    @property
    def label(self) -> str:
        """The name used in tables and figures."""
        short = self.name.rpartition("/")[2]
        return f"{short.removesuffix('-Instruct')}-untrained" if self.untrained else short


_SMOL = "HuggingFaceTB/SmolLM2"
SMALL = Model(f"{_SMOL}-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac")
UNTRAINED = Model(SMALL.name, SMALL.revision, untrained=True)
MEDIUM = Model(f"{_SMOL}-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951")
MEDIUM_BASE = Model(f"{_SMOL}-360M", "f8027fd0eaeea54caa13c31d31b9fdc459c38b49")
LARGE = Model(f"{_SMOL}-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674")
GPT2 = Model("openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e")
PYTHIA = Model("EleutherAI/pythia-410m", "9879c9b5f8bea9051dcb0e68dff21493d67e9d4f")
SMALL_PYTHIA = Model("EleutherAI/pythia-160m", "50f5173d932e8e61f858120bcb800b97af589f46")
ROBERTA = Model("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b")
XLM_ROBERTA = Model("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
SMOL_3B = Model(
    "HuggingFaceTB/SmolLM3-3B", "fcdab600285a1a9288ed2b08a38e2499bb9cca79", dtype="bfloat16"
)
MINI = Model("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")


@dataclass(frozen=True)
class Edits:
    """How much of the interventions to run. The defaults are those of the ``book`` profile.

    Attributes
    ----------
    models, tasks
        Each model is edited on each task. Steering always uses ``next_month``.
    n
        Prompts to fit on, and as many again to edit.
    validation
        Further prompts, on which the settings for steering are chosen.
    sizes
        Lengths of the noise, as multiples of the spread of the states that it is added to.
    dimensions
        The values of m. Those after the first are tried at the middle size.
    depths
        The layers edited after the first, as shares of the model's depth.
    draws
        Random subspaces per control. Each held-out prompt meets one of them.
    harmonics, gains
        What steering chooses among.
    orders
        Shuffled orders of the values in `causal_test`.
    """

    models: tuple[Model, ...] = (SMALL, MEDIUM)
    tasks: tuple[str, ...] = ("next_month", "season_of", "recall_hour")
    n: int = 200
    validation: int = 60
    sizes: tuple[float, ...] = (0.5, 1.5, 4.5)
    dimensions: tuple[int, ...] = (2, 16, 128)
    depths: tuple[float, ...] = (1 / 3, 2 / 3)
    draws: int = 20
    harmonics: tuple[int, ...] = (1, 3)
    gains: tuple[float, ...] = (1, 2, 3)
    orders: int = 39


@dataclass(frozen=True)
class Course:
    """A solver's training.

    Attributes
    ----------
    checkpoints
        The steps after which the solver is examined and kept. The last ends the course.
    batch, exam
        Lessons in a step, and held-out ones in an exam.
    frozen
        How many blocks, from the first, stay as they are. So do the embeddings.
    dtype
        The precision of the products. A device without bfloat16 uses float32.
    """

    checkpoints: tuple[int, ...] = (0, 50, 100, 150, 200, 250, 300, 400)
    batch: int = 8
    exam: int = 96
    learning_rate: float = 1e-4
    frozen: int = 6
    dtype: str = "bfloat16"


@dataclass(frozen=True)
class Solvers:
    """How much of "A model that can do the task" to run. The defaults are the ``book`` profile's.

    Attributes
    ----------
    seeds
        How many solvers take the course, each on lessons of its own.
    control_checkpoints
        Those of the solver that is taught a made-up calendar.
    exam, n, edited
        Lessons in the final exam, prompts that are analysed, and prompts that are edited.
    fitted, sigmas, dimensions
        For the paper's Figure 7: the prompts to fit on, and the values of σ and of m.
    plane_sigmas
        Further values of σ for the smallest m alone, whose edits are the shortest.
    swap_layers
        Where two people's dates are swapped.
    shared_start
        The steps on dates that the solvers of the other tasks all begin with.
    clock_checkpoints, duration_checkpoints
        Those of the solvers of ``time_of_day``, and of ``duration``, which takes longest to learn.
    """

    course: Course = Course()
    seeds: int = 3
    control_checkpoints: tuple[int, ...] = (0, 100, 200, 300, 400, 500, 600, 700, 800)
    exam: int = 300
    n: int = 300
    edited: int = 80
    fitted: int = 520
    sigmas: tuple[float, ...] = (1, 3, 10, 30, 100)
    dimensions: tuple[int, ...] = (2, 100, 500)
    plane_sigmas: tuple[float, ...] = (300, 1000)
    swap_layers: tuple[int, ...] = (1, 6, 12, 18)
    shared_start: int = 200
    clock_checkpoints: tuple[int, ...] = (0, 50, 100, 150, 200, 250, 300)
    duration_checkpoints: tuple[int, ...] = (0, 100, 200, 300, 400, 500, 600, 700, 800)


@dataclass(frozen=True)
class Larger:
    """How much to ask of a model of the paper's size. The defaults are the ``book`` profile's.

    Attributes
    ----------
    formats, chosen
        The ways of putting a prompt that are tried, shortest first, and the one that is then used:
        the shortest whose accuracy is within 0.05 of the best.
    trial, exam
        Prompts per task: on which the formats are tried, and on which accuracy is then measured.
    studied, n
        The tasks whose exam it passed, and the prompts for each shape, the exam's included.
    contexts
        How many are each read under a cue about order and one about warmth.
    fitted, edited, sizes
        For the noise: prompts to fit on, prompts to edit, and lengths as in `Edits`.
    """

    model: Model = SMOL_3B
    tasks: tuple[str, ...] = (
        "date", "date_season", "date_temperature", "duration", "notable", "periodic",
        "time_of_day", "time_of_day_phase",
    )  # fmt: skip
    formats: tuple[str, ...] = ("plain", "template", "examples", "template and examples")
    chosen: str = "template and examples"
    trial: int = 6
    exam: int = 24
    studied: tuple[str, ...] = ("date", "date_temperature", "duration", "periodic")
    n: int = 168
    contexts: int = 300
    fitted: int = 500
    edited: int = 24
    sizes: tuple[float, ...] = (4.5, 27)


def _twin(model: Model, seed: int) -> Model:
    return replace(model, untrained=True, seed=seed)


@dataclass(frozen=True)
class Windows:
    """Who reads `date` prompts whose dates are at most so many `days` from the answer's."""

    days: tuple[int, ...] = (10, 30, 90, 365)
    models: tuple[Model, ...] = (
        SMALL,
        *(_twin(model, seed) for model in (SMALL, GPT2) for seed in (0, 1)),
        _twin(SMALL_PYTHIA, 0),
    )


@dataclass(frozen=True)
class Poster:
    """How much of the poster's studies to run. The defaults are those of the ``book`` profile.

    Attributes
    ----------
    english, multilingual, decoder
        The pretrained models.
    stand_in
        Read sentences from a toy grammar in place of the corpora, which then need no download.
    group_n, resamples
        The size and the number of the samples on which groups of words are compared.
    probe
        Treebank sentences on which each model's layers are measured.
    tasks, task_sentences
        The schedule of the four English tasks, and the most sentences, or pairs, that each sees.
    held_out
        The most sentences on which a fine-tuned model is scored.
    gaze, centred_gaze
        The schedules for a reader: on targets scaled as the poster has them, and less their mean.
    readers, english_readers
        MECO readers per language for the multilingual model, and for the English one, taken in
        the order of their numbers.
    uncentred
        How many of the Italian readers are also trained as on the poster.
    shuffled
        How many of the multilingual model's readers, in each kind of run, also get shuffled
        targets.
    bert, pretraining
        What is trained from scratch, and how.
    pretraining_held_out, measures_per_epoch
        The sentences on which it is measured, and how often.
    needs_corpus
        Pre-train only on a corpus that the user names.
    """

    english: Model = ROBERTA
    multilingual: Model = XLM_ROBERTA
    decoder: Model = GPT2
    stand_in: bool = False
    group_n: int = 150
    resamples: int = 20
    probe: int = 400
    tasks: Schedule = Schedule(1, 16, 5e-5)
    task_sentences: int | None = 1280
    held_out: int | None = 400
    gaze: Schedule = Schedule(50, 8, 5e-5)
    centred_gaze: Schedule = Schedule(5, 8, 5e-5)
    readers: int = 3
    english_readers: int = 3
    uncentred: int = 1
    shuffled: int = 1
    bert: Architecture = Architecture(3, 128, vocabulary=4000, dropout=0.0, head_start=True)
    pretraining: Schedule = Schedule(5, 16, 1e-3)
    pretraining_held_out: int = 1000
    measures_per_epoch: int = 5
    needs_corpus: bool = False


@dataclass(frozen=True)
class Unnamed:
    """How much of "Shapes nobody named" to run. The defaults are those of the ``book`` profile.

    Attributes
    ----------
    models
        Each is compared with its own untrained twin.
    numbers
        The largest of the integers that are read.
    hours_apart, elements_apart
        The step between the hours of a day, and between atomic numbers.
    phrasings
        The most sentence frames for each value.
    """

    models: tuple[Model, ...] = (GPT2, PYTHIA, SMALL)
    numbers: int = 200
    hours_apart: int = 1
    elements_apart: int = 1
    phrasings: int = 3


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
    edits: Edits = Edits()
    poster: Poster = Poster()
    unnamed: Unnamed = Unnamed()
    solvers: Solvers = Solvers()
    larger: Larger = Larger()
    windows: Windows = Windows()

    @property
    def models(self) -> list[Model]:
        """The models that read every task, the control last."""
        bases = [model for pair in self.tuning for model in pair]
        listed = dict.fromkeys([*self.families, *self.sizes, *bases, self.control])
        return [model for model in listed if model not in self.scale_only]


def _half(name: str, four_bit: bool = False) -> Model:
    return Model(name, dtype="bfloat16", four_bit=four_bit)


_PAPER_PAIRS = (
    (_half("meta-llama/Llama-3.2-3B"), _half("meta-llama/Llama-3.2-3B-Instruct")),
    (_half("Qwen/Qwen2.5-3B"), _half("Qwen/Qwen2.5-3B-Instruct")),
    (_half("google/gemma-2-2b"), _half("google/gemma-2-2b-it")),
)
_LLAMA = _PAPER_PAIRS[0][1]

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
        unnamed=Unnamed((SMALL,), numbers=30, hours_apart=6, elements_apart=8, phrasings=1),
        solvers=Solvers(
            Course((0, 2), batch=2, exam=2, frozen=28, dtype="float32"),
            seeds=1,
            control_checkpoints=(0, 1),
            exam=2,
            n=24,
            edited=6,
            fitted=24,
            sigmas=(10,),
            dimensions=(2,),
            plane_sigmas=(),
            swap_layers=(20,),
            shared_start=2,
            clock_checkpoints=(0, 1),
            duration_checkpoints=(0, 1),
        ),
        larger=Larger(
            SMALL,
            tasks=("date",),
            formats=("template and examples",),
            chosen="template",
            trial=1,
            exam=4,
            studied=("date",),
            n=22,
            contexts=10,
            fitted=12,
            edited=3,
            sizes=(4.5,),
        ),
        windows=Windows((30, 365), (UNTRAINED,)),
        edits=Edits(
            models=(SMALL,),
            tasks=("next_month",),
            n=12,
            validation=4,
            sizes=(1.5,),
            dimensions=(2, 4),
            depths=(2 / 3,),
            draws=3,
            harmonics=(1,),
            gains=(2,),
            orders=2,
        ),
        poster=Poster(
            english=MINI,
            multilingual=MINI,
            decoder=SMALL,
            stand_in=True,
            group_n=12,
            resamples=3,
            probe=24,
            tasks=Schedule(1, 8, 5e-5),
            task_sentences=24,
            held_out=24,
            gaze=Schedule(1, 16, 5e-5),
            centred_gaze=Schedule(1, 16, 5e-5),
            readers=1,
            english_readers=1,
            bert=Architecture(layers=1, width=128, vocabulary=300, head_start=True),
            pretraining=Schedule(2, 16, 1e-3),
            pretraining_held_out=24,
            measures_per_epoch=2,
        ),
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
        families=tuple(tuned for _, tuned in _PAPER_PAIRS),
        control=UNTRAINED,
        sizes=(
            _LLAMA,
            _half("meta-llama/Llama-3.1-8B-Instruct", four_bit=True),
            _half("meta-llama/Llama-3.1-70B-Instruct", four_bit=True),
        ),
        tuning=_PAPER_PAIRS,
        cue_models=(_LLAMA,),
        unnamed=Unnamed(tuple(tuned for _, tuned in _PAPER_PAIRS), numbers=360),
        edits=Edits(
            models=(_LLAMA,),
            tasks=("date", "date_season", "time_of_day_phase"),
            n=500,
            validation=200,
            sizes=(0.17, 0.5, 1.5, 4.5, 13.5),
            dimensions=(2, 4, 8, 16, 32, 64, 128, 256),
            draws=50,
            harmonics=(1, 2, 3),
        ),
        poster=Poster(
            resamples=100,
            probe=2000,
            tasks=Schedule(3, 32, 5e-5),
            task_sentences=None,
            held_out=None,
            centred_gaze=Schedule(50, 8, 5e-5),
            readers=9,
            english_readers=12,
            uncentred=9,
            shuffled=9,
            bert=Architecture(layers=8, width=512, vocabulary=30_000),
            pretraining=Schedule(3, 128, 1e-4),
            pretraining_held_out=10_000,
            measures_per_epoch=10,
            needs_corpus=True,
        ),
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
    if not isinstance(choice, str):
        return dict(choice)
    # Notebooks in a reader's _runs/ may have been executed with "book|model=gpt2".
    return dict(part.partition("=")[::2] for part in f"name={choice}".split("|"))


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
