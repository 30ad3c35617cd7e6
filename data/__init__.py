"""Model-written samples and the shipped weights."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
SAMPLE = FOLDER / "samples" / "makerspace.log"
WEIGHTS = FOLDER / "weights"
