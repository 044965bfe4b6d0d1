"""What the dialogs need to know of models. Loads nothing heavy."""

MODEL_FILES = "Standwise models (*.swm);;All files (*)"
COVERAGE = 0.9
