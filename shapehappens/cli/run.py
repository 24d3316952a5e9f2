"""``shapehappens run``."""

import json
from typing import Annotated, Any

from typer import Argument, Option


def run(
    chapters: Annotated[
        list[str] | None,
        Argument(metavar="[CHAPTER]... [-p NAME VALUE]...", help="By default, the whole book."),
    ] = None,
    profile: Annotated[str, Option(help="smoke, book or paper.")] = "book",
    fresh: Annotated[bool, Option("--fresh", help="Recompute the stored tables.")] = False,
    model: Annotated[
        str | None, Option(help="A language model of your own to lead: a hub name or a folder.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help="A BERT-like model of your own, for the poster's chapters.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler's address, on whose workers to compute.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the units and the downloads, and stop.")
    ] = False,
) -> None:
    """Execute chapters. -p NAME VALUE sets a parameter; such runs are written to _runs/."""
    from ..experiments.runner import chapters as book
    from ..profiles import with_models

    words, names, parameters = list(chapters or ()), [], {}
    while words:
        word = words.pop(0)
        if word != "-p":
            names.append(word)
        elif len(words) < 2:
            raise ValueError("-p takes a name and a value, as in: -p n 100")
        else:
            name, value = words.pop(0), words.pop(0)
            parameters[name] = _literal(value)
    choice = with_models(parameters.pop("profile", profile), model, encoder)
    if dry_run:
        for line in book.dry_run(names, choice, parameters, fresh):
            print(line)
        return
    unmatched = []
    try:
        for notebook in book.run_chapters(names, choice, parameters, fresh, scheduler=scheduler):
            print(f"Wrote {notebook}")
            unmatched += [f"{notebook.stem}: {line}" for line in book.unmatched_sentences(notebook)]
    finally:
        if unmatched:
            print("The prose was written for other numbers than this run's:")
            print(*unmatched, sep="\n", flush=True)


def _literal(text: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except json.JSONDecodeError:
        return text
