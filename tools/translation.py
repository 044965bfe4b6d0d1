"""Creates or updates a file for Qt Linguist: `python tools/translation.py i18n/standwise_de.ts`.

Labels and help are data, which a scan of the source would miss. So this builds every dialog's
text, and hands Qt's `lupdate` whatever was looked up. It then compiles the translations so far.
"""

import ast
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from headless import algorithms
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

from standwise.algorithms.framework.declarations import CONTEXT


class Recorder(QTranslator):
    def __init__(self) -> None:
        super().__init__()
        self.texts: set[str] = set()

    def translate(self, context: str, text: str, *_: object) -> None:
        if context == CONTEXT:
            self.texts.add(text)


def dialog_texts() -> list[str]:
    with algorithms() as listed:
        recorder = Recorder()
        QCoreApplication.installTranslator(recorder)
        for algorithm in listed:
            shown = algorithm.create()
            shown.displayName(), shown.group(), shown.tags(), shown.shortHelpString()
        QCoreApplication.removeTranslator(recorder)
    return sorted(recorder.texts | set(desktop_texts()))


def desktop_texts() -> Iterator[str]:
    """The menu's and the message bar's are literals, which are shown only in a window."""
    root = Path(__file__).parents[1]
    for file in (*root.glob("desktop/*.py"), root / "algorithms/framework/chains.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "tr":
                yield ast.literal_eval(node.args[0])


def update(target: Path) -> None:
    literals = (json.dumps(text, ensure_ascii=False) for text in dialog_texts())
    target.parent.mkdir(exist_ok=True)
    with TemporaryDirectory() as folder:
        source = Path(folder, "texts.cpp")
        marked = (f'QT_TRANSLATE_NOOP("{CONTEXT}", {literal});\n' for literal in literals)
        source.write_text("".join(marked), encoding="utf-8")
        subprocess.run(["lupdate", "-locations", "none", source, "-ts", target], check=True)
    subprocess.run(["lrelease", target], check=True)


if __name__ == "__main__":
    update(Path(sys.argv[1]))
