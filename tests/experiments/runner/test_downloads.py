import subprocess

from shapehappens.experiments.runner.downloads import own_files

CONTENTS = "root: notebooks/00_front\nparts: [{chapters: [{file: book/limits}]}]"
OURS = ["_toc.yml", "notebooks/00_front.py", "book/limits.md", "shapehappens/store.py"]
STRAYS = ["notebooks/.env", "notebooks/mine.ipynb", "book/notes.md", "shapehappens/token.txt"]


def test_only_the_projects_own_files_are_published(tmp_path):
    def write(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(CONTENTS)

    write(*OURS, *STRAYS)
    assert own_files(tmp_path) == {tmp_path / name for name in OURS}
    for command in ("git init -q", "git add ."):
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    write("shapehappens/untracked.py")
    assert own_files(tmp_path) == {tmp_path / name for name in OURS}
