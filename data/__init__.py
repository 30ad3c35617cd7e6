"""Model-written samples and the shipped weights."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
SAMPLE = FOLDER / "samples" / "makerspace.log"
HANDBOOK = FOLDER / "samples" / "makerspace"  # what the people in the sample room know
WEIGHTS = FOLDER / "weights"
