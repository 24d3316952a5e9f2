"""Execute one notebook, with the same outcome whatever else Jupyter has installed."""

import sys
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import from_dict

KERNEL = {"display_name": "Python 3", "language": "python", "name": NATIVE_KERNEL_NAME}
WIDGET = "application/vnd.jupyter.widget-view+json"

# JupyterLab knows nothing of the site's tags, and would show every solution.
_FOLDED = {
    "hide-input": ["source_hidden"],
    "remove-input": ["source_hidden"],
    "solution": ["source_hidden", "outputs_hidden"],
    "checks": ["source_hidden"],
}


class _OwnInterpreter(AsyncKernelManager):
    """With no folder of kernels to search, Jupyter starts the Python that is running."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def execute(notebook: Any, folder: Path, parameters: dict[str, Any], title: str) -> Any:
    """Return the notebook as executed in a folder. `title` goes on the progress bar."""
    notebook.metadata["kernelspec"] = from_dict(KERNEL)
    try:
        notebook = papermill.execute_notebook(
            notebook,
            None,
            parameters,
            kernel_name=NATIVE_KERNEL_NAME,
            kernel_manager_class=_OwnInterpreter,
            cwd=folder,
            progress_bar={"desc": title},
            stderr_file=sys.stderr,
            log_output=False,
        )
    except papermill.PapermillExecutionError as error:
        raise RuntimeError(
            f"Cell {error.exec_count} raised {error.ename}: {error.evalue}\n\n{error.source}"
        ) from error
    # Without times, random ids and progress bars, two runs give the same bytes.
    notebook.metadata = from_dict(
        {"kernelspec": KERNEL, "language_info": {"name": "python", "pygments_lexer": "ipython3"}}
    )
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = from_dict(
            {key: cell.metadata[key] for key in ("tags", "mystnb") if cell.metadata.get(key)}
        )
        for tag in _FOLDED.keys() & cell.metadata.get("tags", ()):
            cell.metadata["jupyter"] = from_dict(dict.fromkeys(_FOLDED[tag], True))
        if cell.cell_type == "code":
            cell.outputs = _joined([out for out in cell.outputs if not is_progress(out)])
    return notebook


def is_progress(output: Any) -> bool:
    """Tell a progress bar, which goes to stderr, or is a widget if ipywidgets is installed."""
    return output.get("name") == "stderr" or WIDGET in output.get("data", ())


def _joined(outputs: list[Any]) -> list[Any]:
    """Merge printed text, which arrives in pieces that depend on timing."""
    joined: list[Any] = []
    for output in outputs:
        if joined and output.output_type == joined[-1].output_type == "stream":
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined
