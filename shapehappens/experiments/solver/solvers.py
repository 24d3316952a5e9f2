"""Solvers: a small model fine-tuned on the three-person tasks. Their weights live in the cache."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from filelock import FileLock

from shapehappens._support.files import cache_folder, is_outdated
from shapehappens.data.tasks import make_task
from shapehappens.data.tasks.dates import MONTHS
from shapehappens.models.recording import Recording
from shapehappens.store import Tables, Unit, digest

from ..activations import fingerprint, identity, load_afresh, noted, recorded
from ..catalogue import SMALL, Model
from .lessons import HELD_OUT_NAMES, MADE_UP_MONTHS, Role, lesson, questions
from .settings import Course, Solvers

# Raise this when the training would give other weights.
VERSION = 1
BEFORE = "before"


@dataclass(frozen=True)
class Solver:
    """The 135M model after a course on the tasks about dates. The seed draws its lessons."""

    course: Course
    seed: int = 0
    months: ClassVar[Sequence[str]] = MONTHS
    subject: ClassVar[str] = "dates"

    @property
    def label(self) -> str:
        """What tells it from the others that took the same course."""
        return f"seed {self.seed}"

    @property
    def pretrained(self) -> Model:
        """The model before the course, in the precision in which the solver is read."""
        return replace(SMALL, dtype=self.course.dtype)

    def unit(
        self,
        experiment: str,
        about: dict[str, Any],
        key: dict[str, Any],
        compute: Callable[..., Tables],
        *arguments: Any,
    ) -> Unit:
        """Return a unit that calls `compute` on this solver. Its key covers the weights."""
        about, work = {"solver": self.label, **about}, partial(compute, self, *arguments)
        return Unit(experiment, about, {**key, **self._key}, work)

    def load(self, step: int | None = None) -> tuple[Any, Any]:
        """Return the network after a step of its course, training it first if need be."""
        return self._after(step, self.pretrained)

    def _after(self, step: int | None, model: Model) -> tuple[Any, Any]:
        from ..training.teach import checkpoint, restore

        step = self.course.checkpoints[-1] if step is None else step
        file = checkpoint(self._folder, step)
        if not file.exists() or is_outdated(file):
            self.curve()
        network, tokenizer = load_afresh(model)
        restore(network, self._folder, step)
        return network, tokenizer

    def _pupil(self) -> tuple[Any, Any]:
        return load_afresh(SMALL)

    def record(
        self, prompts: pd.DataFrame, step: int | None = None, sites: Sequence[str] | None = None
    ) -> Recording:
        """Return its recording of some prompts. Step 0 stands for the pretrained model."""
        from shapehappens.models.record import record

        if step == 0:
            return recorded(self.pretrained, prompts)
        network, tokenizer = self.load(step)
        with noted(network):
            return record(network, prompts, tokenizer=tokenizer, sites=sites)

    def curve(self) -> pd.DataFrame:
        """Train it, as far as the cache has not, and return its accuracy at each checkpoint."""
        from shapehappens.models.load import usable_dtype

        from ..training.teach import teach

        course, (network, tokenizer) = self.course, self._pupil()
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"), noted(network):
            return teach(
                network,
                tokenizer,
                self._taught,
                self.questions("exam", (f"/{n}" for n in range(course.exam))),
                self._folder,
                checkpoints=course.checkpoints,
                batch=course.batch,
                learning_rate=course.learning_rate,
                frozen=course.frozen,
                dtype=usable_dtype(course.dtype),
            )

    def _taught(self, numbers: Iterable[int]) -> pd.DataFrame:
        return self.questions("taught", (f"1/{self.seed}/{n}" for n in numbers))

    def questions(self, role: Role, seeds: Iterable[Any]) -> pd.DataFrame:
        """Return the questions of some lessons on its subject."""
        return questions_for(role, seeds, self.months, self.subject)

    @property
    def _key(self) -> dict[str, Any]:
        first = fingerprint(self._taught(range(self.course.batch))[["text", "answer"]])
        training = {**asdict(self), "version": VERSION, "first lessons": first}
        return {"model": identity(self.pretrained), "training": training}

    @property
    def _folder(self) -> Path:
        return cache_folder() / "solvers" / digest(self._key)


@dataclass(frozen=True, kw_only=True)
class Graduate(Solver):
    """A solver of dates, `start`, that is then taught something else."""

    start: Solver

    def _pupil(self) -> tuple[Any, Any]:
        return self.start._after(None, SMALL)


class Control(Graduate):
    """One whose year has the months in another order, and so in other seasons."""

    months = MADE_UP_MONTHS
    label = "control"


class PeriodSolver(Graduate):
    """One that is taught how often things recur."""

    subject = "periodic"


class DurationSolver(Graduate):
    """One that is taught how long things last, and so when they end."""

    subject = "duration"


class ClockSolver(Graduate):
    """One that is taught the time of day."""

    subject = "time_of_day"


def solvers_of(settings: Solvers) -> list[Solver]:
    """Return a solver per seed."""
    return [Solver(settings.course, seed) for seed in range(settings.seeds)]


def control_of(settings: Solvers) -> Control:
    """Return the control. From the pretrained model, a run may never leave chance."""
    return Control(settings.course, start=Solver(settings.course))


def graduates_of(
    settings: Solvers, kind: type[Graduate], checkpoints: tuple[int, ...]
) -> list[Graduate]:
    """Return one of a kind per seed. All go on from one short course on dates."""
    start = Solver(replace(settings.course, checkpoints=(0, settings.shared_start)))
    course = replace(settings.course, checkpoints=checkpoints)
    return [kind(course, seed, start=start) for seed in range(settings.seeds)]


def questions_for(
    role: Role,
    seeds: Iterable[Any],
    months: Sequence[str] = MONTHS,
    subject: str = Solver.subject,
) -> pd.DataFrame:
    """Return the questions of some lessons."""
    return questions(lesson(seed, role, months, subject) for seed in seeds)


def with_before(solvers: Sequence[Solver]) -> list[tuple[Solver, int | None, dict[str, str]]]:
    """Return each solver with its step and what it is called, after the pretrained model."""
    return [(solvers[0], 0, {"solver": BEFORE}), *((solver, None, {}) for solver in solvers)]


def new_prompts(task: str, n: int, **options: Any) -> pd.DataFrame:
    """Return a task's prompts, with names that no solver was taught."""
    return make_task(task, n, names=HELD_OUT_NAMES, **options)
