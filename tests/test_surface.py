"""The public names."""

import doctest
import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest

import shapehappens as sh


def test_the_reference_lists_exactly_the_public_names(checkout):
    page = (checkout / "book/api.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"\.\. auto\w+:: shapehappens\.([\w.]+)", page)) == sh.__all__


def test_type_checkers_see_every_public_name():
    source = Path(sh.__file__).read_text(encoding="utf-8")
    assert sorted(re.findall(r"import (\w+) as \1", source)) == sh.__all__


def test_the_citation_names_this_version(checkout):
    assert f"version: {sh.__version__}\n" in (checkout / "CITATION.cff").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sh.__all__)
def test_a_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(getattr(sh, name).__doc__, {}, name, None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    outcome = doctest.DocTestRunner(verbose=False, optionflags=flags).run(example)
    assert outcome.attempted and not outcome.failed


def documented():
    """Yield the name and object of all that the API page shows, and whether its arguments are."""
    page = (Path(__file__).parents[1] / "book/api.md").read_text(encoding="utf-8")
    entry = r"auto(?:class|function):: shapehappens\.(\w+)(\(\))?\n(?: +:members:(.*))?"
    entries = [(getattr(sh, name), *rest) for name, *rest in re.findall(entry, page)]
    entries += [(getattr(sh.shapes, name), "", "") for name in sh.shapes.__all__]
    for owner, is_result, listed in entries:
        yield owner.__name__, owner, not is_result
        own = [name for name in vars(owner) if name[0] != "_"] if inspect.isclass(owner) else []
        for name in re.findall(r"\w+", listed) or own:
            member = getattr(owner, name)
            is_shown = isinstance(member, property | cached_property) or inspect.isroutine(member)
            if is_shown and member.__doc__:
                yield f"{owner.__name__}.{name}", member, callable(member)


def entries_of(section, doc):
    """Return the names of each entry in a section of a docstring, and its description."""
    body = re.search(rf"^{section}\n-+\n(.*?)(?:\n\n|\Z)", doc, re.MULTILINE | re.DOTALL)
    found = re.findall(r"^(\S.*?)(?: : .*)?$((?:\n .+)*)", body[1] if body else "", re.MULTILINE)
    return [(re.findall(r"\w+", names), meaning.strip()) for names, meaning in found]


@pytest.mark.parametrize(
    ("member", "has_arguments"), [pytest.param(*rest, id=name) for name, *rest in documented()]
)
def test_every_argument_and_field_is_explained(member, has_arguments):
    doc = inspect.cleandoc(member.__doc__).split("\nExamples\n")[0]
    arguments, fields = entries_of("Parameters", doc), entries_of("Attributes", doc)
    assert [names for names, meaning in arguments + fields if not meaning] == []
    assert [names for names, _ in fields if len(names) > 1] == [], 'Sphinx shows these as "b (a,)"'
    if isinstance(member, property | cached_property):
        assert ": " not in doc.splitlines()[0], "Sphinx takes what precedes a colon for a type"

    prose = re.split(r"\n\w+\n-+\n", doc)[0]
    explained = {name for names, _ in arguments + fields for name in names}
    if not arguments:  # a short docstring names them in its sentences
        explained |= set(re.findall(r"`(\w+)[`=(\[]", prose))
    shown = dict(inspect.signature(member).parameters) if has_arguments else {}
    assert max((len(repr(each.default)) for each in shown.values()), default=0) < 40
    wanted = set(shown) - {"self"}
    if inspect.isclass(member) and not has_arguments:
        used = set(re.findall(r"self\.([a-z]\w*)", inspect.getsource(member))) - set(dir(member))
        wanted = set() if "other fields are internal" in prose else {*member.__annotations__, *used}
    assert wanted - explained == set()
