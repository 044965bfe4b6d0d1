"""The README and docs/ as web pages, for the ZIP. They need no network and no script."""

import html
import os
import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
STYLE = """
nav { display: flex; flex-wrap: wrap; gap: 1.2em; padding-bottom: .6em; margin-bottom: 1.5em; }
nav, td, th { border-bottom: 1px solid #d5dbdd; }
a { color: #17663d; }
td, th { vertical-align: top; }
table { margin: .8em 0; }
code { background: #f4f6f6; font-size: .92em; }
td code { display: inline-block; max-width: 18em; overflow-wrap: break-word; }
"""
NAVIGATION = {
    "Standwise": "index.html",
    "Installing": "docs/install.html",
    "Tutorial": "docs/tutorial.html",
    "Algorithms": "docs/algorithms.html",
}


def manual() -> Iterator[tuple[str, bytes]]:
    """Each file's path in the manual, and its content."""
    sources = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
    places = {source: source.relative_to(ROOT).with_suffix(".html") for source in sources}
    places[ROOT / "README.md"] = Path("index.html")
    images = {image: image.relative_to(ROOT) for image in sorted(ROOT.glob("docs/images/*"))}
    for source, place in places.items():
        yield place.as_posix(), page(source, places | images).encode()
    for image, place in images.items():
        yield place.as_posix(), image.read_bytes()
    yield "style.css", (ROOT / "core/report/page.css").read_bytes() + STYLE.encode()
    # Windows and macOS drop the #part of a file's address as they hand it to the browser.
    for module in sorted(ROOT.glob("algorithms/[a-z]*.py")):
        target = f"../docs/algorithms.html#{module.stem}"
        forward = f'<meta http-equiv="refresh" content="0; url={target}">'
        link = f'<a href="{target}">{module.stem}</a>'
        yield f"help/{module.stem}.html", f"<!DOCTYPE html>\n{forward}\n{link}\n".encode()


def page(source: Path, places: dict[Path, Path]) -> str:
    def address(place: Path | str) -> str:
        return Path(os.path.relpath(place, places[source].parent)).as_posix()

    def link(found: re.Match[str]) -> str:
        """One to a file that the ZIP lacks, such as a benchmark, keeps only its text."""
        target = (source.parent / found["path"]).resolve()
        if target not in places:
            return found["text"]
        return f'<a href="{address(places[target])}{found["part"]}">{found["text"]}</a>'

    text = source.read_text(encoding="utf-8")
    body = MarkdownIt("commonmark").enable("table").render(text)
    body = re.sub(r"<h(\d)>(.*?)</h\1>", heading, body)
    local_link = r'<a href="(?P<path>[^":#]+)(?P<part>(#[^"]*)?)">(?P<text>.*?)</a>'
    body = re.sub(local_link, link, body, flags=re.DOTALL)
    title = html.escape(text.partition("\n")[0].lstrip("# "))
    links = "".join(f'<a href="{address(to)}">{label}</a>' for label, to in NAVIGATION.items())
    return (
        f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>\n'
        f'<link rel="stylesheet" href="{address("style.css")}">\n<nav>{links}</nav>\n{body}</html>'
    )


def heading(found: re.Match[str]) -> str:
    """With the anchor that a repository's web view gives it."""
    words = html.unescape(re.sub("<.*?>", "", found[2])).lower()
    anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
    return f'<h{found[1]} id="{anchor}">{found[2]}</h{found[1]}>'
