"""How much of the solvers' studies to run, in each profile."""

from dataclasses import dataclass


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
    """How much of the solvers' work to run. The defaults are the ``book`` profile's.

    Attributes
    ----------
    seeds
        How many solvers take the course, each on lessons of its own.
    exam, n, edited
        Lessons in the final exam, prompts that are analysed, and prompts that are edited.
    fitted, sigmas, dimensions
        For the paper's Figure 7: the prompts to fit on, and the values of σ and of m.
    plane_sigma, compared
        A σ beyond the authors' grid, for m = 2 alone, whose edits are the shortest. At that σ, so
        many prompts compare the plane with controls of equal length.
    swap_layers
        Where two people's dates are swapped.
    shared_start
        The steps on dates that the solvers of the other tasks all begin with.
    clock_checkpoints, duration_checkpoints
        Those of the solvers of ``time_of_day``, and of ``duration``, which takes longest to learn.
    """

    course: Course = Course()
    seeds: int = 3
    exam: int = 300
    n: int = 300
    edited: int = 80
    fitted: int = 520
    sigmas: tuple[float, ...] = (0.5, 1, 5, 10, 50)
    dimensions: tuple[int, ...] = (2, 100, 500)
    plane_sigma: float = 300
    compared: int = 400
    swap_layers: tuple[int, ...] = (1, 6, 12, 18)
    shared_start: int = 200
    clock_checkpoints: tuple[int, ...] = (0, 50, 100, 150, 200, 250, 300)
    duration_checkpoints: tuple[int, ...] = (0, 100, 200, 300, 400, 500, 600, 700, 800)


SMOKE_SOLVERS = Solvers(
    Course((0, 2), batch=2, exam=2, frozen=28, dtype="float32"),
    seeds=1,
    exam=2,
    n=24,
    edited=6,
    fitted=24,
    sigmas=(10,),
    dimensions=(2,),
    compared=6,
    swap_layers=(20,),
    shared_start=2,
    clock_checkpoints=(0, 1),
    duration_checkpoints=(0, 1),
)
