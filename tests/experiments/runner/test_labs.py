"""The labs' checks, run from the notebooks' own cells. None needs a model."""

import ast
import re
import subprocess
import sys
from typing import NamedTuple

import jupytext
import nbformat
import pytest

from shapehappens.experiments.runner.notebooks import find_labs
from shapehappens.experiments.runner.students import write_copies

LABS = pytest.mark.parametrize("lab", find_labs(), ids=lambda path: path.stem)

# For each function: a piece of its solution, what a student might write there, and the advice.
MISTAKES = {
    "ideal_points": [
        ("distances**2", "distances", "square each entry"),
        ("-0.5 *", "-1 *", "leave out the 1/2"),
        ("-0.5 *", "0.5 *", "minus sign"),
        ("[::-1]", "", "largest eigenvalues"),
        ("H @ distances**2 @ H", "H @ distances**2", "both sides"),
        (" * np.sqrt(values[largest])", "", "bare eigenvectors"),
        ("vectors[:, largest]", "vectors[largest].T", "same columns"),
        ("np.linalg.eigh(B)", "np.linalg.eig(B + 0j)", "are complex"),
        ("np.linalg.eigh(B)", "map(np.real, np.linalg.eig(B))", "right angles"),
    ],
    "fit_map": [
        ("X - X.mean(axis=0)", "X", "centre X"),
        ("X.mean(axis=0)", "X.mean()", "mean row"),
        ("alpha * np.eye(X.shape[1])", "alpha", "diagonal only"),
        ("@ Y).T", "@ Y)", "transposed"),
    ],
    "stress": [
        ("np.sum(ideal**2)", "np.sum(pdist(points)**2)", "ideal distances"),
        ("np.sum(ideal**2)", "np.sum(distances**2)", "each pair twice"),
        ("pdist(points) - ideal", "pdist(points)**2 - ideal**2", "first and then square"),
        ("triu_indices(len(points), 1)", "tril_indices(len(points), -1)", "same order"),
        ("np.sum(errors**2) / np.sum(ideal**2)", "-np.log(5 / 69)", "no logarithm"),
    ],
    "u_centre": [
        ("A = A.copy()", "pass", "Work on a copy"),
        ("np.fill_diagonal(A, 0)", "pass", "before you take the sums"),
        ("np.fill_diagonal(U, 0)", "pass", "again at the end"),
        ("/ (k - 2) +", "/ k +", "divide by k - 2"),
    ],
    "alignment": [
        ("u_centre(X @ X.T)", "X @ X.T", "U-centre both"),
        ("U * V", "U @ V", "entry by entry"),
        ("np.linalg.norm(U) * ", "", "both norms"),
        ("(np.linalg.norm(U) * ", "np.linalg.norm(U) * (", "in brackets"),
        ("np.sum(U * V)", "abs(np.sum(U * V))", "sign"),
    ],
    "order_test": [
        ("(as_good + 1) / (n_shuffles + 1)", "as_good / n_shuffles", "Add 1"),
        (">= observed - 1e-9", "<= observed", "as well or better"),
        (" - 1e-9", "", "count the ties"),
        ("rng.permutation(Y)", "rng.permutation(Y, axis=1)", "only the rows"),
        ("rng.permutation(Y)", "rng.shuffle(Y) or Y", "in place"),
        ("shuffled >= observed - 1e-9", "abs(shuffled - observed) < 1e-9", "better shuffles"),
        ("shuffled >= observed", "abs(shuffled) >= abs(observed)", "no absolute value"),
        ("rng.permutation(Y)", "rng.permuted(Y, axis=0)", "each row whole"),
        ("rng.permutation(Y)", "rng.choice(Y, len(Y))", "use it once"),
    ],
    "run_edited": [
        ("return edited", "pass", "return the edited tensor"),
        ("+=", "=", "was replaced"),
        ("[:, position] += torch.tensor(edits)", " += torch.tensor(edits)[:, None]", "Every token"),
        ("[:, position]", "[:, -1]", "at position"),
        ("handle.remove()", "pass", "still on"),
        ("finally:", "except KeyError: pass\n    else:", "under finally"),
        ("logits[:, -1]", "logits", "last token"),
        ("torch.tensor(edits)", "torch.tensor(edits[0])", "its own edit"),
    ],
    "matched_control": [
        ("lengths * directions", "lengths.mean() * directions", "its own edit"),
        ("rng.normal(", "rng.uniform(-1, 1, ", "Gaussian weights"),
        ("size=(len(edits), len(basis))", "size=(1, len(basis))", "anew for each row"),
        ("weights @ basis", "rng.normal(size=edits.shape)", "leave the span"),
        ("weights @ basis", "edits @ basis.T @ basis", "only the length"),
    ],
    "spectrum": [
        ("X - X.mean(axis=0)", "X", "mean row"),
        ("[::-1]", "", "largest first"),
        ("(len(X) - 1)", "len(X)", "n - 1"),
        ("np.linalg.eigvalsh", "np.diag", "not its diagonal"),
        ("np.maximum(variances, 0)", "variances", "none below 0"),
        (" / (len(X) - 1)", "", "n - 1"),
        ("(len(X) - 1)", "(X.shape[1] - 1)", "number of rows"),
    ],
    "fullness": [
        ("(ratio - 1) / (len(variances) - 1)", "ratio / len(variances)", "subtract 1"),
        ("0.99) + 1", "0.99)", "count from 1"),
        ("0.99", "0.9", "99%"),
        ("np.argmax(held >= 0.99) + 1", "np.sum(variances > 0.01 * sum(variances))", "running sum"),
        ("len(variances)", "len(X)", "number of columns"),
        ("isoscore, linear_id", "linear_id, isoscore", "IsoScore first"),
    ],
    "sampled_fullness": [
        (", replace=False", "", "without replacement"),
        ("X[rows]", "X", "draw n rows"),
        ("rng.choice(len(X), n, replace=False)", "np.arange(n)", "new random rows"),
    ],
}

# Other right answers: a function, a piece of its solution, and what may stand there.
ALTERNATIVES = [
    ("ideal_points", "np.linalg.eigh(B)", "np.linalg.svd(B)[1::-1]"),
    ("ideal_points", "[::-1][:m]", "[-m:]"),
    ("fit_map", "np.linalg.solve(bracket, ", "(np.linalg.inv(bracket) @ "),
    ("stress", "distances[np.triu_indices(len(points), 1)]", "squareform(distances)"),
    ("u_centre", "np.fill_diagonal(U, 0)", "U *= 1 - np.eye(k)"),
    ("alignment", "np.sum(U * V)", "np.trace(U @ V)"),
    ("order_test", "X, rng.permutation(Y)", "rng.permutation(X), Y"),
    (
        "order_test",
        "(as_good + 1) / (n_shuffles + 1), shuffled",
        "[(as_good + 1) / (n_shuffles + 1), shuffled]",
    ),
    ("run_edited", "model(tokens)", "model.eval()(input_ids=tokens, use_cache=False)"),
    ("run_edited", "output.clone()", "output"),
    ("matched_control", "weights @ basis", "rng.normal(size=edits.shape) @ basis.T @ basis"),
    ("spectrum", "centred.T @ centred / (len(X) - 1)", "np.cov(X, rowvar=False)"),
    ("fullness", "np.argmax(held >= 0.99)", "np.searchsorted(held, 0.99)"),
    ("sampled_fullness", "rng.choice(len(X), n, replace=False)", "rng.permutation(len(X))[:n]"),
]


class Task(NamedTuple):
    earlier: str  # the lab's imports, and the solutions and checks before this one
    question: str
    stub: str
    solution: str
    check: str

    def attempt(self, answer):
        exec("\n".join([self.earlier, answer, self.check]), {})


def tags(cell):
    return set(cell.metadata.get("tags", ()))


def code_of(lab):
    return [cell for cell in jupytext.read(lab).cells if cell.cell_type == "code"]


def tasks_of(lab):
    cells, earlier, tasks = jupytext.read(lab).cells, code_of(lab)[0].source, {}
    for at in (at for at, cell in enumerate(cells) if "stub" in tags(cell)):
        assert "solution" in tags(cells[at + 1]) and "stub-check" in tags(cells[at + 2])
        task = Task(earlier, *(cell.source for cell in cells[at - 1 : at + 3]))
        tasks[ast.parse(task.stub).body[0].name] = task
        earlier = "\n".join([earlier, task.solution, task.check])
    return tasks


TASKS = {name: task for lab in find_labs() for name, task in tasks_of(lab).items()}


@pytest.mark.parametrize("name", TASKS)
def test_a_check_passes_on_the_solution_and_fails_on_the_stub(name, capsys):
    task = TASKS[name]
    task.attempt(task.solution)
    assert f"{name} is right" in capsys.readouterr().out
    with pytest.raises(NotImplementedError, match=name):
        task.attempt(task.stub)
    with pytest.raises(AssertionError):  # a function that forgets to return
        task.attempt(task.stub.replace("raise ", ""))
    assert f"{name} is right" not in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "right", "wrong", "advice"),
    [(name, *mistake) for name in TASKS for mistake in MISTAKES[name]],
)
def test_a_check_names_a_typical_mistake(name, right, wrong, advice):
    task = TASKS[name]
    assert task.solution.count(right) == 1
    with pytest.raises(AssertionError, match=re.escape(advice)):
        task.attempt(task.solution.replace(right, wrong))


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize(
    "answer", ["42", "0.5", "[]", "(1, 2)", "np.zeros(3)", "np.ones((2, 2))", "'x'"]
)
def test_a_check_has_a_message_for_an_answer_of_the_wrong_kind(name, answer):
    with pytest.raises(AssertionError, match=r"\w \w"):
        TASKS[name].attempt(f"def {name}(*given, **named):\n    return {answer}")


@pytest.mark.parametrize(("name", "ours", "theirs"), ALTERNATIVES)
def test_a_check_accepts_another_right_answer(name, ours, theirs):
    task = TASKS[name]
    assert task.solution.count(ours) == 1
    task.attempt(task.solution.replace(ours, theirs))


@LABS
def test_a_lab_sets_two_functions_or_more_with_a_time_and_a_hint(lab):
    tasks = tasks_of(lab)
    assert len(tasks) >= 2
    for name, task in tasks.items():
        form = rf"Write `{name}`.*\d+\sminutes\.\).*\*Hint:\*.*\*What you should see:\*"
        assert re.search(form, task.question, re.DOTALL)
        stub, solution = (ast.parse(source).body[0] for source in (task.stub, task.solution))
        assert ast.get_docstring(stub)
        assert (stub.name, ast.dump(stub.args)) == (solution.name, ast.dump(solution.args))


def test_the_labs_import_nothing_that_comes_with_an_extra(tmp_path):
    nodes = [n for lab in find_labs() for n in ast.walk(ast.parse(lab.read_bytes()))]
    ours = [n for n in nodes if isinstance(n, ast.ImportFrom) and "shapehappens" in n.module]
    extras = "conllu dask jupyter_book jupytext nbformat papermill pooch skdim sphinx".split()
    hide = f"import sys; sys.modules.update(dict.fromkeys({extras}))"
    program = "\n".join([hide, *map(ast.unparse, ours)])
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_students_copy_goes_from_each_stub_to_its_check_and_shows_no_output(tmp_path):
    write_copies(tmp_path)
    for lab in find_labs():
        cells = nbformat.read(tmp_path / f"{lab.stem}.ipynb", 4).cells
        sources = [cell.source for cell in cells]
        for task in tasks_of(lab).values():
            assert sources[sources.index(task.stub) + 1] == task.check
        assert not any(cell.get("outputs") for cell in cells)
        assert "# Your answer" in sources
