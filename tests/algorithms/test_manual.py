"""The manual in the ZIP, and the way to it."""

import re
import sys
import zipfile
from pathlib import Path
from urllib.parse import urldefrag, urlparse
from urllib.request import url2pathname

import pytest
from commands import ROOT, command

from standwise.algorithms.framework import manual


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my plugins")
    built = command(sys.executable, ROOT / "tools/package.py", folder).splitlines()[-1]
    with zipfile.ZipFile(built) as archive:
        archive.extractall(folder)
    return folder / "standwise"


def file_at(url):
    return Path(url2pathname(urlparse(url).path))


def test_every_link_and_picture_leads_somewhere(unpacked):
    pages = {page: page.read_text(encoding="utf-8") for page in unpacked.glob("manual/**/*.html")}
    links = [(p, to) for p in pages for to in re.findall('(?:href|src)="([^":]+)"', pages[p])]
    assert len(links) > 100
    for page, link in links:
        path, anchor = urldefrag(link)
        target = (page.parent / path).resolve() if path else page
        assert target.is_file(), (page.name, link)
        assert not anchor or f'id="{anchor}"' in pages[target], (page.name, link)


def test_help_opens_each_algorithms_own_part(provider, unpacked, monkeypatch):
    assert file_at(manual.manual_url("terrain")).samefile(ROOT / "docs/algorithms.md")
    monkeypatch.setattr(manual, "_ROOT", unpacked)
    for algorithm in provider.algorithms():
        text = file_at(algorithm.helpUrl()).read_text(encoding="utf-8")
        is_chain = algorithm.groupId() == "chains"
        assert ("<nav>" if is_chain else f'algorithms.html#{algorithm.name()}"') in text
