"""Where the manual is. The ZIP has it as web pages; a clone has only their Markdown."""

from __future__ import annotations

from pathlib import Path

_ROOT = Path(__file__).absolute().parents[2]


def manual_url(algorithm: str = "") -> str:
    """The manual's first page, or an algorithm's help."""
    page = _ROOT / "manual" / (f"help/{algorithm}.html" if algorithm else "index.html")
    source = _ROOT / ("docs/algorithms.md" if algorithm else "README.md")
    return (page if page.is_file() else source).as_uri()
