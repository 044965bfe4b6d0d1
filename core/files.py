"""Outputs that appear only when they are complete."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import OutputError

PathLike = str | os.PathLike[str]

_SPARE_BYTES = 2**17
_DRAFT_PREFIX = ".incomplete-"
# Statistics, overviews, indexes and journals that would misdescribe a new file of the same name.
_STALE_COMPANIONS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_STALE_BESIDE_SHAPEFILE = (".qix", ".sbn", ".sbx", ".prj")


class Drafts:
    """Outputs that appear together, or not at all, when the `with` block succeeds.

    Each draft is in a hidden folder beside its target, so publishing only renames.
    """

    def __init__(self) -> None:
        self._targets: dict[Path, Path] = {}  # by their drafts

    def add(self, target: PathLike) -> Path:
        """The path to write to. That file and its companions will replace `target`."""
        target = Path(target).absolute()
        if target.is_dir():
            raise OutputError(f"'{target}' is a folder. Give the output a file name.")
        draft = target.parent / f"{_DRAFT_PREFIX}{secrets.token_hex(4)}" / target.name
        try:
            if target.exists():
                # This changes nothing, but Windows refuses it while the file is open.
                target.replace(target)
            # Not tempfile's: on Windows the output would keep that folder's owner-only access.
            draft.parent.mkdir(parents=True)
        except OSError as error:
            raise write_failure(target, error.strerror or str(error)) from error
        self._targets[draft] = target
        return draft

    def files(self) -> list[Path]:
        """All that has been written, with companions such as headers."""
        return [file for draft in self._targets for file in draft.parent.iterdir()]

    def __enter__(self) -> Drafts:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if error is None:
                self._publish()
            elif isinstance(error, OSError) and self._targets:
                name = error.filename or next(reversed(self._targets))
                raise write_failure(name, error.strerror or str(error)) from error
        finally:
            for draft in self._targets:
                shutil.rmtree(draft.parent, ignore_errors=True)

    def _publish(self) -> None:
        for file in self.files():
            require_room(file)
        aside: list[tuple[Path, Path]] = []
        into_place: list[tuple[Path, Path]] = []
        for draft, target in self._targets.items():
            files = sorted(draft.parent.iterdir(), key=draft.__eq__)
            new = [target.with_name(file.name) for file in files]
            into_place += zip(files, new, strict=True)
            old = dict.fromkeys([*new, *_stale_companions(target)] if files else ())
            aside += [(f, draft.with_name(f"{f.name}.old")) for f in old if f.is_file()]
        try:
            _move_all_or_none([*aside, *into_place])
        except OSError as error:
            raise self._kept(error) from error

    def _kept(self, error: OSError) -> OutputError:
        """Keeps the finished work, in one folder beside each folder of outputs."""
        name = f"finished-{secrets.token_hex(2)}"
        targets, folders = self._targets, set()
        self._targets = {}
        for draft, target in targets.items():
            folder = target.with_name(name)
            try:
                folder.mkdir(exist_ok=True)
                _move_all_or_none([(file, folder / file.name) for file in draft.parent.iterdir()])
                draft.parent.rmdir()
            except OSError:
                folder = draft.parent
            folders.add(f"'{folder}'")
        failure = write_failure(error.filename or "the outputs", error.strerror or str(error))
        return OutputError(
            f"{failure} No output was replaced. The new ones are in {', '.join(sorted(folders))}."
        )


@contextmanager
def staged(target: PathLike) -> Iterator[Path]:
    """Yield a path to write to; on success that file and its companions replace `target`."""
    with Drafts() as drafts:
        yield drafts.add(target)


def _move_all_or_none(moves: Sequence[tuple[Path, Path]]) -> None:
    for done, (origin, destination) in enumerate(moves):
        try:
            origin.replace(destination)
        except OSError:
            for former, present in reversed(moves[:done]):
                with suppress(OSError):
                    present.replace(former)
            raise


def require_room(file: Path) -> None:
    """Refuse a file that cannot grow, and so may have been cut short.

    GDAL does not report a full disk when its last buffered bytes fail to reach a file.
    """
    try:
        size = file.stat().st_size
        with file.open("ab") as stream:
            stream.write(bytes(_SPARE_BYTES))
        os.truncate(file, size)
    except OSError as error:
        raise write_failure(file, error.strerror or str(error)) from error


def _stale_companions(target: Path) -> list[Path]:
    replaced = _STALE_BESIDE_SHAPEFILE if target.suffix.lower() == ".shp" else ()
    return [
        *(Path(f"{target}{end}") for end in _STALE_COMPANIONS),
        *map(target.with_suffix, replaced),
    ]


def final_folder(path: PathLike) -> Path:
    """The folder in which a file, or the draft of one, will stand."""
    return next(f for f in Path(path).absolute().parents if not f.name.startswith(_DRAFT_PREFIX))


def write_failure(target: PathLike, cause: str) -> OutputError:
    cause = cause.partition("\n")[0][:200].rstrip(".")
    return OutputError(
        f"Cannot write '{Path(target).name}': {cause}. Check that the folder is writable, that "
        "the disk has room and that no other program holds the file open."
    )
