"""``shapehappens student``."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def student(
    out: Annotated[Path, Argument(help="The folder to write to.", file_okay=False)] = Path(
        "_student"
    ),
) -> None:
    """Write copies of the chapters and labs with the solutions removed."""
    from ..experiments.runner.students import write_copies

    print(f"Wrote {len(write_copies(out))} notebooks to {out}")
