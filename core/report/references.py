"""A cited work, in a sentence, in a list and in BibTeX."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

from ..environment.version import own_version

# BibTeX's type and its field for the source, by whether there is a year, a volume and pages.
_KINDS = {
    (True, True, True): ("article", "journal"),
    (True, False, True): ("inproceedings", "booktitle"),
    (True, False, False): ("book", "publisher"),
    (False, False, False): ("misc", "howpublished"),
}


@dataclass(frozen=True)
class Reference:
    """An article, a conference paper, a book or a program."""

    authors: str  # "Family, I.", with " and " between
    year: int | None
    title: str
    source: str  # the journal or the publisher
    volume: str = ""
    pages: str = ""

    @property
    def in_text(self) -> str:
        """
        >>> Reference("Nadeau, C. and Bengio, Y.", 2003, "", "").in_text
        'Nadeau and Bengio 2003'
        """
        names = [author.partition(",")[0] for author in self.authors.split(" and ")]
        who = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
        return f"{who} {self.year or ''}".strip()

    @property
    def in_full(self) -> str:
        place = f" {self.volume}".rstrip() + f", {self.pages}" * bool(self.pages)
        authors = self.authors.replace(" and ", "; ")
        return f"{authors} ({self.year}). {self.title}. {self.source}{place}."

    def bibtex(self) -> str:
        first = unicodedata.normalize("NFKD", self.authors.partition(",")[0]).lower()
        key = re.sub("[^a-z]", "", first) + str(self.year or "")
        kind, source = _KINDS[bool(self.year), bool(self.volume), bool(self.pages)]
        fields = {
            "author": self.authors,
            "title": f"{{{self.title}}}",
            source: self.source,
            "year": self.year,
            "volume": self.volume,
            "pages": self.pages.replace("–", "--"),
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        return f"@{kind}{{{key},\n{lines}}}\n".replace("&", r"\&")


def own_reference() -> Reference:
    title = f"Standwise {own_version()}: maps and estimates of forest biomass and volume"
    return Reference("Standwise", None, title, "QGIS plugin")
