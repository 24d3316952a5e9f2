"""How much of the paper's studies to run, in each profile."""

from dataclasses import dataclass, replace

from ..catalogue import (
    GPT2,
    LLAMA,
    MEDIUM,
    SMALL,
    SMALL_PYTHIA,
    SMOL_3B,
    UNTRAINED,
    Model,
)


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
    copiers
        Further models in which `causal_test` compares the next month with copying the month.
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
    copiers: tuple[Model, ...] = (GPT2,)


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
    repeated
        New prompts of ``date``, on which the shortest noise is tried again.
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
    repeated: int = 160


@dataclass(frozen=True)
class OwnPrompts:
    """How much of the authors' own prompts to read. The defaults are the ``book`` profile's.

    Attributes
    ----------
    n, samples
        The prompts in a sample, and the samples of each task.
    at_once
        How many the larger model reads before its work is cached.
    stand_in
        Use prompts of our own instead, which need no download.
    """

    tasks: tuple[str, ...] = Larger.tasks
    n: int = 500
    samples: int = 3
    at_once: int = 125
    stand_in: bool = False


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


SMOKE_LARGER = Larger(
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
    repeated=3,
)
SMOKE_OWN_PROMPTS = OwnPrompts(("date",), n=20, samples=1, at_once=40, stand_in=True)
SMOKE_WINDOWS = Windows((30, 365), (UNTRAINED,))
SMOKE_EDITS = Edits(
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
    copiers=(),
)
PAPER_EDITS = Edits(
    models=(LLAMA,),
    tasks=("date", "date_season", "time_of_day_phase"),
    n=500,
    validation=200,
    sizes=(0.17, 0.5, 1.5, 4.5, 13.5),
    dimensions=(2, 4, 8, 16, 32, 64, 128, 256),
    draws=50,
    harmonics=(1, 2, 3),
)
