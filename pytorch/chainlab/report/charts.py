"""Line charts as inline SVG. Their labels are ours; no text of the user's goes through here."""

import io
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Curve = Sequence[tuple[float, float]]

_MAX_POINTS, _MAX_MARKERS = 300, 40
_INK = "#6b7280"  # legible on the light page and the dark one
_STYLE = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.prop_cycle": "cycler(color=['#3b82f6', '#f97316', '#10b981'])",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.2,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "grid.color"), _INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), _INK),
}


def line_chart(curves: Mapping[str, Curve], x_label: str, *, zoom: bool = False) -> str:
    """With `zoom`, the first twentieth may leave the frame, so that the rest is not flattened."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.4, 2.8), layout="constrained")
        axes = figure.subplots()
        drawn = {label: _thinned(curve) for label, curve in curves.items() if curve}
        for label, points in drawn.items():
            marker = "o" if len(points) <= _MAX_MARKERS else None
            axes.plot(*points.T, label=label, marker=marker, markersize=3, linewidth=1.3)
        if zoom and drawn:
            x, y = np.concatenate(list(drawn.values())).T
            later = y[(x >= x.max() / 20) & np.isfinite(y)]
            if len(later) and (margin := np.ptp(later) / 10):
                axes.set_ylim(later.min() - margin, later.max() + margin)
        axes.set_xlabel(x_label)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        if len(drawn) > 1:
            axes.legend()
        svg = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=no_metadata)
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def _thinned(curve: Curve) -> np.ndarray:
    groups = np.array_split(np.array(curve), min(len(curve), _MAX_POINTS))
    return np.array([group.mean(axis=0) for group in groups])
