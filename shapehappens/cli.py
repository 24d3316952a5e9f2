"""The command line. Commands import what they need, so that ``--help`` is quick."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

app = typer.Typer(
    help="The geometry of language-model representations.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


# Typer has no option that repeats with two values, so `-p` is read from the arguments.
@app.command(context_settings={"ignore_unknown_options": True})
def run(
    chapters: Annotated[
        list[str] | None,
        Argument(metavar="[CHAPTER]... [-p NAME VALUE]...", help="By default, all chapters."),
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
    from . import book
    from .profiles import with_models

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
    profile = with_models(parameters.pop("profile", profile), model, encoder)
    if dry_run:
        for line in book.dry_run(names, profile, parameters, fresh):
            print(line)
        return
    for notebook in book.run_chapters(names, profile, parameters, fresh, scheduler=scheduler):
        print(f"Wrote {notebook}")


def _literal(text: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except json.JSONDecodeError:
        return text


@app.command()
def build(
    run: Annotated[
        Path | None,
        Argument(help="A folder of _runs/. Its chapters make a site of their own, inside it."),
    ] = None,
) -> None:
    """Render the site into _build/html. Needs no model and no network."""
    from .website import build_site

    print(f"Open {build_site(run)}")


@app.command()
def student(
    out: Annotated[Path, Argument(help="The folder to write to.", file_okay=False)] = Path(
        "_student"
    ),
) -> None:
    """Write copies of the chapters with the solutions removed."""
    from .students import write_copies

    print(f"Wrote {len(write_copies(out))} notebooks to {out}")


@app.command()
def discover(
    file: Annotated[
        Path,
        Argument(
            help="A table (.csv, .tsv or .xlsx) of at most 100,000 rows.",
            exists=True,
            dir_okay=False,
        ),
    ],
    label: Annotated[
        list[str], Option(help="The column of labels. Give two for latitude and longitude.")
    ],
    out: Annotated[
        Path, Option(help="The folder for scores.csv and report.html.", file_okay=False)
    ],
    model: Annotated[str | None, Option(help="A hub name or a folder.")] = None,
    text: Annotated[
        str | None, Option(help="The column of prompts, each of at most 20,000 characters.")
    ] = None,
    site: Annotated[
        str | None, Option(help="A column with the words to read. By default, the last token.")
    ] = None,
    groups: Annotated[
        str | None, Option(help="A column with the word that carries the label, such as the month.")
    ] = None,
    period: Annotated[
        float | None, Option(help="The length of the cycle, in the labels' unit.")
    ] = None,
    activations: Annotated[
        Path | None,
        Option(
            help="A .npy or .safetensors file, in place of --model.", exists=True, dir_okay=False
        ),
    ] = None,
    tensor: Annotated[
        str | None, Option(help="Which tensor of that file, if it has several.")
    ] = None,
    decimal: Annotated[
        str | None, Option(help="The decimal mark, '.' or ',', where it is ambiguous.")
    ] = None,
    day_first: Annotated[
        bool | None,
        Option("--day-first/--month-first", help="How to read 01/02/2024, where it is ambiguous."),
    ] = None,
    device: Annotated[str | None, Option(help="cpu, cuda or mps. By default the fastest.")] = None,
) -> None:
    """Find the shape that a model gives to your own labels. The last line is the verdict."""
    options = dict(locals())
    from .own_data import Request, analyse

    found, facts = analyse(Request(**options))
    for name, value in facts.items():
        print(f"{name}: {value}")
    print(f"Wrote {out / 'scores.csv'} and {out / 'report.html'}")
    print(found.verdict)


def main() -> None:
    """Run the command line, and report bad input in one message without a traceback."""
    try:
        app()
    except (ValueError, OSError, RuntimeError, FloatingPointError) as error:
        raise SystemExit(f"Error: {error}") from error
