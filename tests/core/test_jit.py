import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import python

from standwise.core.execution.jit import kernel

SCRIPT = """
import logging
from standwise.core.execution.jit import kernel
from standwise.core.execution.runtime import running

logging.basicConfig(level="INFO")

@kernel
def double(x):
    return 2 * x

with running():
    print(double(2), double(0.5))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems find the home in other ways")
def test_a_kernel_in_an_unwritable_folder_compiles_once_with_one_message(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even the superuser

    def messages(cache):
        environment = os.environ | {"XDG_CACHE_HOME": str(cache), "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, tmp_path / "script.py"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.stdout == "4 1.0\n", done.stderr
        return done.stderr.count("Compiling")

    home = tmp_path / "home"
    assert [messages(home), messages(home), messages(blocked)] == [1, 0, 1]


@pytest.mark.parametrize(("ending", "kept"), [("nbi", 0), ("nbc", 0), ("nbc", 100)])
def test_a_damaged_cache_is_written_again(ending, kept):
    def first_use():
        def double(x):
            return 2 * x

        compiled = kernel(double)
        assert compiled(2) == 4
        return compiled.stats

    for file in Path(first_use().cache_path).glob(f"*written_again*.{ending}"):
        file.write_bytes(file.read_bytes()[:kept])
    assert [len(first_use().cache_hits) for _ in range(2)] == [0, 1]


def test_cached_kernels_survive_a_renamed_plugin_folder(tmp_path):
    folder = tmp_path / "downloaded"
    folder.mkdir()
    (folder / "kernels.py").write_text(
        SCRIPT.replace("2 * x", "np.full(2, x).sum()").replace(
            "import logging", "import logging, numpy as np"
        )
    )
    for name in ("downloaded", "renamed"):
        folder = folder.rename(tmp_path / name)
        assert python(f"import {name}.kernels", tmp_path) == "4 1.0\n"
