"""The radar features and their settings. Loads nothing heavy, because dialogs read it."""

from ...catalog import Setting

# `co` and `cross` are the powers of HH and HV, or of VV and VH.
RADAR_FEATURES = {
    "db": "Each channel in decibels",
    "power": "Each channel in linear power",
    "difference": "co − cross, in linear power",
    "sum": "co + cross, in linear power",
    "ratio": "co / cross",
    "ratio_db": "co / cross in decibels, which is the difference of the two in decibels",
    "normalised_difference": "(co − cross) / (co + cross), the forest degradation index RFDI",
    "rvi": "Radar vegetation index, 4 cross / (co + cross), or 8 HV / (HH + VV + 2 HV) if quad-pol",
    "entropy": "Polarimetric entropy H, from 0 to 1",
    "anisotropy": "Polarimetric anisotropy A, from 0 to 1",
    "alpha": "Mean scattering angle α, in degrees",
}
# These need the phase: complex bands, or a C2 matrix.
DECOMPOSITION = ("entropy", "anisotropy", "alpha")
# The ratios and the dual-pol index rank pixels just as the normalised difference does.
DEFAULT_RADAR_FEATURES = ("db", "normalised_difference", *DECOMPOSITION)

MAX_FILTER_WINDOW = 51

RADAR_UNITS = Setting(
    "radar_units",
    "Units of the radar bands",
    "Automatic reads the names and the metadata, checks them against the values, and stops if "
    "power cannot be told from amplitude. The log says which was used.",
    "auto",
    choices=("auto", "db", "power", "amplitude"),
    words=("Automatic", "Decibels", "Linear power", "Amplitude"),
)
SPECKLE_FILTER = Setting(
    "speckle_filter",
    "Speckle filter",
    "Lee smooths even areas and keeps edges. Mean smooths everything. Both work on linear power.",
    "lee",
    choices=("lee", "mean", "none"),
)
FILTER_WINDOW = Setting(
    "filter_window",
    "Filter window (pixels)",
    "An odd number. Entropy, anisotropy and alpha are always averaged over it.",
    5,
    1,
    MAX_FILTER_WINDOW,
)
LOOKS = Setting(
    "looks",
    "Equivalent number of looks",
    "For the Lee filter, from the product's documentation: fewer looks smooth more. Complex bands "
    "always have one.",
    4.0,
    0.1,
    10_000,
)
MEAN_WINDOW = Setting(
    "mean_window",
    "Mean filter afterwards (pixels)",
    "An odd number. 3 softens small errors in position; 1 leaves it out.",
    1,
    1,
    MAX_FILTER_WINDOW,
)
CALIBRATION = Setting(
    "calibration",
    "Calibration factor (dB)",
    "Added to each channel in decibels: −83 for the digital numbers of PALSAR mosaics.",
    0.0,
    -200,
    200,
)
RADAR_SETTINGS = (RADAR_UNITS, SPECKLE_FILTER, FILTER_WINDOW, LOOKS, MEAN_WINDOW, CALIBRATION)
