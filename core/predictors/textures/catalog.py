"""The texture measures and their settings. Loads nothing heavy, because dialogs read it."""

from __future__ import annotations

from dataclasses import dataclass

from ...catalog import Setting, find_key
from ...names import listing
from ...records import require

# P(i, j) is the share of a window's pixel pairs that have the grey levels i and j.
MEASURES = {
    "mean": "Mean grey level, μ = Σ i P",
    "variance": "Variance, σ² = Σ (i − μ)² P",
    "std": "Standard deviation, σ",
    "homogeneity": "Homogeneity, Σ P / (1 + (i − j)²)",
    "contrast": "Contrast, Σ (i − j)² P",
    "dissimilarity": "Dissimilarity, Σ |i − j| P",
    "entropy": "Entropy, −Σ P ln P",
    "asm": "Angular second moment, Σ P²",
    "energy": "Energy, √(Σ P²)",
    "maxprob": "Maximum probability, max P",
    "correlation": "Correlation of i and j, 1 in a flat window",
}
# Haralick's usual eight; the other three nearly repeat one of these.
DEFAULT_MEASURES = tuple(name for name in MEASURES if name not in ("std", "energy", "maxprob"))

# Degrees anticlockwise from a row, and the step in rows and columns to a pixel's neighbour.
DIRECTIONS = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}
# Each convention's own directions.
CONVENTIONS = {"symmetric": (0, 45, 90, 135), "envi": (135,)}

MAX_WINDOW = 51
MAX_LEVELS = 256

LEVELS = Setting(
    "levels", "Grey levels", "How many grey levels the values are sorted into.", 64, 2, MAX_LEVELS
)
QUANTISATION = Setting(
    "quantisation",
    "Spacing of the grey levels",
    "Each level spans an equal range of values, or holds an equal share of the pixels.",
    "range",
    choices=("range", "probability"),
    words=("Equal ranges", "Equal shares of the pixels"),
)
CONVENTION = Setting(
    "convention",
    "Convention",
    "Symmetric: pairs lie inside the window and count both ways. ENVI: each pixel of the window "
    "is paired one way with its neighbour, even outside the window.",
    "symmetric",
    choices=tuple(CONVENTIONS),
    words=("Symmetric", "As in ENVI"),
)
DISTANCE = Setting(
    "distance",
    "Distance between paired pixels",
    "In pixels. It must be less than the window.",
    1,
    1,
    MAX_WINDOW - 1,
)
TEXTURE_SETTINGS = (LEVELS, QUANTISATION, CONVENTION, DISTANCE)


@dataclass(frozen=True)
class Pairing:
    """Which pairs of pixels make up a pixel's co-occurrence matrices, one matrix a direction."""

    window: int
    convention: str = "symmetric"
    directions: tuple[int, ...] = CONVENTIONS["symmetric"]
    distance: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "convention", find_key(CONVENTIONS, self.convention, "convention"))
        object.__setattr__(self, "directions", tuple(sorted(set(self.directions))))
        require(
            3 <= self.window <= MAX_WINDOW and self.window % 2,
            f"A texture window must be an odd number from 3 to {MAX_WINDOW}, not {self.window}.",
        )
        require(
            1 <= self.distance < self.window,
            f"The distance between paired pixels must be from 1 to {self.window - 1} in a window "
            f"of {self.window}, not {self.distance}. Shorten it, or use larger windows.",
        )
        require(
            self.directions and set(self.directions) <= set(DIRECTIONS),
            f"Texture directions must be among {listing(DIRECTIONS)} degrees.",
        )

    @property
    def symmetric(self) -> bool:
        return self.convention == "symmetric"

    @property
    def halo(self) -> int:
        """How far from a pixel its pairs reach."""
        return self.window // 2 + (0 if self.symmetric else self.distance)
