"""A Sphinx extension that puts the code into the site, and says on each chapter how to run it."""

import json
from functools import cache
from html import escape
from pathlib import Path

from sphinx.application import Sphinx

from shapehappens.experiments.runner.checkout import find_checkout
from shapehappens.experiments.runner.downloads import write_downloads
from shapehappens.experiments.runner.notebooks import find_labs, short_name
from shapehappens.experiments.runner.students import write_copy

FOLDER = "code"


@cache
def downloads(site: Path) -> tuple[Path, Path]:
    return write_downloads(find_checkout(), site / FOLDER)


def links(app: Sphinx, page: str) -> list[str]:
    """Return links to the source archive, the wheel and, if it has an address, the repository."""
    archive, wheel = (
        f"{'../' * page.count('/')}{FOLDER}/{path.name}" for path in downloads(Path(app.outdir))
    )
    repository = app.config.repository_address
    named = {"source archive": archive, "wheel": wheel, "repository": repository}
    return [f'<a href="{escape(url)}">{name}</a>' for name, url in named.items() if url]


def how_to_run(app: Sphinx, docname: str) -> str:
    archive, wheel, *_ = links(app, docname)
    root = "../" * docname.count("/")
    if Path(docname).name not in [lab.stem for lab in find_labs()]:
        return (
            f"<strong>To run this chapter</strong>, unpack the {archive}, "
            f'<a href="{root}book/running.html#installing">install it</a>, and '
            f"type <code>shapehappens run {short_name(Path(docname))}</code> in its folder."
        )
    copy = f'<a class="btn-download-source-button" href="{root}_sources/{docname}.ipynb">'
    install = f"pip install {downloads(Path(app.outdir))[1].name}"
    return (
        f"<strong>To do this lab</strong>, download {copy}your copy</a>, which has no solutions, "
        f"and the {wheel}. <strong>On your own computer</strong>, type <code>{install} "
        "jupyterlab</code> and then <code>jupyter lab</code> in their folder, and open the copy. "
        "<strong>On a hosted notebook</strong>, such as Colab, upload both, and first run "
        f"<code>%{install}</code> in a cell."
    )


def add_run_line(app: Sphinx, docname: str, source: list[str]) -> None:
    if Path(app.env.doc2path(docname)).suffix != ".ipynb":
        return
    line = f'<p class="run-line">{how_to_run(app, docname)}</p>'
    notebook = json.loads(source[0])
    cells = notebook["cells"]
    cell = {"cell_type": "markdown", "id": "run-line", "metadata": {}, "source": line}
    # After the aims, or at the end of the front page, which opens with its figure.
    cells.insert(len(cells) if docname == app.config.root_doc else 1, cell)
    source[0] = json.dumps(notebook)


def add_footer(app: Sphinx, page: str, template: str, context: dict, doctree: object) -> None:
    footer = app.config.html_theme_options.get("extra_footer", "")
    _, wheel = downloads(Path(app.outdir))
    context["theme_extra_footer"] = (
        f"<p>The code: {', '.join(links(app, page))}. To install the library alone, download the "
        f"wheel and type <code>pip install {wheel.name}</code>.</p>{footer}"
    )


def unsolve_labs(app: Sphinx, error: Exception | None) -> None:
    """Whoever downloads a lab gets the student's copy."""
    for lab in Path(app.outdir, "_sources").rglob("lab_*.ipynb"):
        write_copy(lab, lab)


def write_twins(app: Sphinx, error: Exception | None) -> None:
    """Write each page's source again as a script, which ``book.js`` can load from a file."""
    sources = Path(app.outdir, "_sources")
    for path in [*sources.rglob("*.ipynb"), *sources.rglob("*.md")]:
        arguments = json.dumps([path.name, path.read_text(encoding="utf-8")])
        Path(f"{path}.js").write_text(f"saveSource(...{arguments});", encoding="ascii")


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("repository_address", "", "env")  # the theme's own knows only three hosts
    app.connect("source-read", add_run_line)
    app.connect("html-page-context", add_footer, priority=900)
    app.connect("build-finished", unsolve_labs)
    app.connect("build-finished", write_twins)
    return {"parallel_read_safe": False}
