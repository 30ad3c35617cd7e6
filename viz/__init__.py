"""Figures of a room, and a page to explore it. `docs/drawing.md` shows each view."""

from hetergraph.viz.drawing import check_target, draw, extent

__all__ = ["check_target", "draw", "extent"]
