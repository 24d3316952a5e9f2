import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

import pytest

BOOK = {"experiments", "profiles", "store"}
# What each part of the library may import, beside itself and `_support`.
MAY_IMPORT = {
    "_support": set(),
    "data": set(),
    "labels": set(),
    "spectrum": set(),
    "plots": set(),
    "manifolds": {"labels"},
    "shapes": {"manifolds"},
    "design": {"labels", "manifolds"},
    "inference": {
        "design",
        "labels",
        "manifolds",
        "plots",
    },  # plots, when a result's `plot` is called
    "models": {"design", "inference", "spectrum"},
    "causal": {"labels", "manifolds", "models", "plots"},
    "cli.outputs": {"plots"},
    "cli.discover": {"causal", "cli.outputs", "data", "inference", "labels", "models", "plots"},
}


def part_of(module):
    """Return the folder or file below the package, or the longer name of a part within one."""
    names = module.split(".")[1:]
    is_inner = ".".join(names[:2]) in ("cli.discover", "cli.outputs", "experiments.training")
    return ".".join(names[: 1 + is_inner])


@pytest.fixture(scope="module")
def sources(checkout):
    return {
        ".".join(path.relative_to(checkout).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in (checkout / "shapehappens").rglob("*.py")
    }


@pytest.fixture(scope="module")
def imports(sources):
    """Pairs of a part of the package, and the full name of a module that it imports."""
    pairs = set()
    for name, tree in sources.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                pairs |= {(part_of(name), alias.name) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                module = resolve_name(relative, name.rpartition(".")[0])
                pairs |= {(part_of(name), f"{module}.{alias.name}") for alias in node.names}
    return pairs


def test_only_running_or_training_a_model_imports_torch(imports):
    users = {part for part, module in imports if module.split(".")[0] == "torch"}
    assert users == {"models", "experiments.training"}
    program = (
        "import sys, shapehappens as sh; sh.SMDS, sh.discover, sh.sweep, sh.shapes, sh.make_task;"
        "sh.isoscore, sh.layer_profile, sh.causal_test;"
        "import shapehappens.cli.discover.analysis;"
        "assert 'shapehappens.experiments' not in sys.modules;"
        "import shapehappens.profiles, shapehappens.experiments.runner.chapters;"
        "from shapehappens.experiments import results; results('steering');"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_the_library_keeps_its_layers_and_knows_nothing_of_the_book(layer, imports):
    ours = {part_of(m) for part, m in imports if part == layer and m.startswith("shapehappens.")}
    assert ours <= {layer, "_support", *MAY_IMPORT[layer]}


def test_every_part_is_the_librarys_or_the_books(sources):
    entries = {"__init__", "__main__", "cli", "experiments.training"}
    assert set(map(part_of, sources)) == {*MAY_IMPORT, *BOOK, *entries}


def test_a_class_name_has_one_meaning(sources):
    classes = [n.name for t in sources.values() for n in t.body if isinstance(n, ast.ClassDef)]
    assert {name for name in classes if classes.count(name) > 1 and name[0] != "_"} == set()


def test_the_library_needs_only_what_it_declares(imports, checkout):
    def canonical(name):
        return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", name)[0]).lower()

    project = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]
    declared, homes = set(map(canonical, project["dependencies"])), packages_distributions()
    undeclared = {
        (part, top)
        for part, top in ((part, module.split(".")[0]) for part, module in imports)
        if top not in (*sys.stdlib_module_names, "shapehappens")
        and not declared & set(map(canonical, homes[top]))
    }
    assert {part for part, _ in undeclared} == {"experiments"}  # these come with an extra
