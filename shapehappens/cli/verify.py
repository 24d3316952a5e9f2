"""``shapehappens verify``."""

from typing import Annotated

from typer import Argument, Exit, Option


def verify(
    studies: Annotated[
        list[str] | None, Argument(metavar="[STUDY]...", help="By default, all of them.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, help="Only this many units of each study, drawn at random.")
    ] = None,
    seed: Annotated[int, Option(help="The seed of that draw.")] = 0,
    unit: Annotated[
        list[str] | None, Option(help="Only units with this text in their name. May be repeated.")
    ] = None,
    profile: Annotated[str, Option(help="smoke, book or paper.")] = "book",
    tolerance: Annotated[
        float | None, Option(min=0, help="A share of a column's largest value. By default 0.01.")
    ] = None,
    carry: Annotated[
        bool,
        Option("--carry", help="After a rewrite: if one unit agrees, copy all to their new keys."),
    ] = False,
) -> None:
    """Recompute stored tables and compare, overwriting nothing.

    Fails if a unit is missing or damaged, a verdict or other text differs, or a number does by
    more than the tolerance, rounding aside.
    """
    from ..experiments.runner import verify as check
    from ..experiments.runner.differences import TOLERANCE

    limit = TOLERANCE if tolerance is None else tolerance
    if carry:
        compared = check.carry(studies or (), profile, limit, unit or ())
    else:
        compared = check.verify(studies or (), profile, sample, seed, unit or ())
    outcomes = []
    for each, found in compared:
        outcomes.append(found.share <= limit)
        print(f"{'ok    ' if outcomes[-1] else 'FAILED'} {each.path}: {found}", flush=True)
        if carry and outcomes[-1]:
            print(f"Carried the units of {each.experiment} over to its present code.")
    if not outcomes:
        raise ValueError("No missing unit is stored under the same arguments and other code.")
    print(
        f"{sum(outcomes)} of {len(outcomes)} units are within the tolerance: "
        f"{100 * limit:g}% of a column's largest value, beyond rounding."
    )
    raise Exit(0 if all(outcomes) else 1)
