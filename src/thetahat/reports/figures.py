"""A plot as a picture, drawn by matplotlib. The same plot gives the same bytes."""

import io
import re
import warnings
from itertools import cycle
from typing import Any

from thetahat.reports.prose import Kind, spans_of
from thetahat.reports.sections import Figure

# Told apart in grey and by the colour-blind: each has its own dashes and marker too.
_STYLES = (
    ("#0b5fa5", "-", "o"),
    ("#c8531a", "--", "s"),
    ("#1a7845", "-.", "^"),
    ("#7b4a9e", ":", "D"),
    ("#444444", "-", "v"),
    ("#b08900", "--", "P"),
)
_SETTINGS: Any = {
    "font.family": ["STIXGeneral", "DejaVu Serif"],
    "mathtext.fontset": "cm",
    "font.size": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "svg.hashsalt": "thetahat",
}
_NO_DATE = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
_RESPELLINGS = (
    (r"\\([lgn])e(?![a-z])", r"\\\1eq"),
    (r"\\[lr]vert|\\big\|", "|"),
    (r"\\operatorname\*", r"\\operatorname"),
    (r"\\!", ""),
)
MOST_MARKERS = 40


def picture_of(figure: Figure, kind: str) -> bytes:
    """`kind` is "svg" or "pdf"."""
    import matplotlib.figure
    import matplotlib.style
    import matplotlib.ticker

    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = matplotlib.figure.Figure(figsize=(5.0, 2.8), layout="constrained")
        axes = canvas.add_subplot(xlabel=_label(figure.x_label), ylabel=_label(figure.y_label))
        handles, labels = [], []
        for curve, (colour, dashes, marker) in zip(figure.curves, cycle(_STYLES), strict=False):
            dots = marker if figure.discrete and len(curve.xs) <= MOST_MARKERS else None
            handles += axes.plot(curve.xs, curve.ys, color=colour, ls=dashes, lw=1.3, marker=dots, ms=3)
            labels.append(_label(curve.legend))
        if len(figure.curves) == 1 and figure.curves[0].legend == figure.y_label:
            handles, labels = [], []
        if figure.mark:
            handles.append(axes.axvline(figure.mark.xs[0], color="#666666", ls=":", lw=1))
            labels.append(_label(figure.mark.legend))
            axes.plot(figure.mark.xs, figure.mark.ys, "o", color="#222222", ms=4)
        # The axis covers the range that was asked for, even where no curve has a value.
        axes.update_datalim([(x, 1) for x in figure.curves[0].xs], updatey=False)
        axes.autoscale_view()
        if figure.log:
            axes.set_yscale("log")
        if figure.discrete:
            axes.xaxis.set_major_locator(matplotlib.ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        if not figure.log:
            axes.ticklabel_format(axis="y", useMathText=True, scilimits=(-3, 5))
        if handles:
            axes.legend(handles, labels)
        picture = io.BytesIO()
        canvas.savefig(picture, format=kind, metadata=_NO_DATE[kind])
    return picture.getvalue()


def _label(text: str) -> str:
    """matplotlib sets a part of LaTeX. What it cannot set is shown as typed."""
    from matplotlib.mathtext import MathTextParser

    parts = []
    for span in spans_of(text):
        typed = span.content.replace("$", r"\$")
        if span.kind not in (Kind.MATH, Kind.DISPLAY):
            parts.append(typed)
            continue
        latex = span.content
        for ours, theirs in _RESPELLINGS:
            latex = re.sub(ours, theirs, latex)
        try:
            MathTextParser("path").parse(f"${latex}$")
            parts.append(f"${latex}$")
        except ValueError:
            parts.append(typed)
    return "".join(parts)
