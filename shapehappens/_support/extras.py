"""Say which extra to install when an optional library is missing."""

from importlib.util import find_spec


def require(extra: str, *modules: str) -> None:
    """Raise an error that names the extra, unless all the modules can be imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise RuntimeError(
            f"This needs {missing[0]}. In the folder of the unpacked source archive, run: "
            f'pip install -e ".[{extra}]"'
        )
