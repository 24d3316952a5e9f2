import os
import subprocess
import sys

import numpy as np
import pytest

import shapehappens as sh
from shapehappens._support.files import replacing

RECORDING = sh.Recording({"LP": np.ones((3, 2, 4))})
OPENING = """
import os, resource, signal, sys
from pathlib import Path
import numpy as np
from shapehappens._support.files import replacing
from shapehappens._support.sealed import write_sealed
"""


def python(program, folder):
    command = [sys.executable, "-c", OPENING + program]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_new_file_has_the_umasks_mode_and_a_replaced_one_its_own(tmp_path):
    path, before = tmp_path / "x", os.umask(0o002)
    try:
        RECORDING.save(path)
    finally:
        os.umask(before)
    assert path.stat().st_mode & 0o777 == 0o664
    path.chmod(0o640)
    RECORDING.save(path)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_save_removes_what_a_kill_left_and_not_what_is_being_written(tmp_path):
    python("with replacing(Path('x')) as half: half.write_text('half'); os._exit(1)", tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "y") as under_way:
        under_way.write_text("whole")
        RECORDING.save(tmp_path / "x")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x", "y"]
    assert (tmp_path / "y").read_text() == "whole"


def test_a_full_disk_is_named_and_the_old_file_stays(tmp_path):
    (tmp_path / "x").write_text("old")
    program = """
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_sealed(Path("x"), {"x": np.ones(1000)}, {})
"""
    assert python(program, tmp_path).stderr.splitlines()[-1].startswith("OSError: Cannot write x:")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_no_flipped_bit_of_a_saved_geometry_passes(tmp_path, rng):
    days, path = np.arange(70) % 7, tmp_path / "geometry"
    sh.discover(sh.plant("circular", days, 20, 0.05, rng), days).geometry.save(path)
    whole = path.read_bytes()
    for at in rng.choice(len(whole), 200):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(ValueError, match=r"damaged|cut short"):
            sh.Geometry.load(path)
