"""A Sphinx extension that draws the notebooks' charts with a script kept in the site itself."""

import json
from pathlib import Path

from sphinx.application import Sphinx

from shapehappens.plots.embed import MIME, asset, chart_html, vega_script

FOLDED = {"solution": "the solution", "stub-check": "the check"}


def prepare_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    if Path(app.env.doc2path(docname)).suffix != ".ipynb":
        return
    notebook = json.loads(source[0])
    for cell in notebook["cells"]:
        for tag in FOLDED.keys() & cell["metadata"].get("tags", ()):
            cell["metadata"]["mystnb"] = {
                "code_prompt_show": f"Show {FOLDED[tag]}",
                "code_prompt_hide": f"Hide {FOLDED[tag]}",
            }
        for output in cell.get("outputs", ()):
            if MIME in output.get("data", ()):
                output["data"] = {"text/html": chart_html(output["data"][MIME])}
    source[0] = json.dumps(notebook)


def write_script(app: Sphinx) -> None:
    static = Path(app.outdir, "_static")
    static.mkdir(parents=True, exist_ok=True)
    (static / "charts.js").write_text(vega_script() + asset("page.js"), encoding="utf-8")
    (static / "charts.css").write_text(asset("page.css"), encoding="utf-8")


def drop_thebe(app: Sphinx, page: str, template: str, context: dict, doctree: object) -> None:
    """The toolchain writes the settings of this unused feature twice, which is a script error."""
    context["script_files"][:] = [
        file
        for file in context["script_files"]
        if "thebe" not in f"{file.filename}{file.attributes}".lower()
    ]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", prepare_notebook)
    app.connect("builder-inited", write_script)
    app.connect("html-page-context", drop_thebe, priority=900)
    app.add_js_file("charts.js")
    app.add_css_file("charts.css")
    return {"parallel_read_safe": True}
