"""Builds the ZIP that QGIS installs: `python tools/package.py FOLDER`."""

import sys
from configparser import ConfigParser
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from manual import manual

ROOT = Path(__file__).resolve().parents[1]
SHIPPED = (
    *("__init__.py", "plugin.py", "metadata.txt", "LICENSE", "README.md"),
    *("algorithms/**/*.py", "core/**/*.py", "core/**/*.css", "desktop/*.py"),
    *("icons/*.svg", "layouts/*.qpt", "models/*.model3", "i18n/*.qm"),
)
# The plugin repository asks for these, and only the publisher can know them.
PUBLISHERS_FIELDS = ("email", "homepage", "repository", "tracker")


def build(folder: Path) -> Path:
    """The same files always give the same bytes."""
    metadata = ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"standwise-{metadata['general']['version']}.zip"
    paths = (path for pattern in SHIPPED for path in ROOT.glob(pattern))
    files = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in paths}
    files |= {f"manual/{name}": content for name, content in manual()}
    with ZipFile(target, "w") as archive:
        for name, content in sorted(files.items()):
            entry = ZipInfo(f"standwise/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    if blank := [field for field in PUBLISHERS_FIELDS if not metadata["general"][field]]:
        print(f"To upload it to plugins.qgis.org, first fill in metadata.txt: {', '.join(blank)}.")
    return target


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
