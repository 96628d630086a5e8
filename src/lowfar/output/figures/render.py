"""Figures onto a caller's axes, or laid out on their own. No style outlives a call."""

import io
import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from rich.cells import cell_len, chop_cells

from lowfar.output.figures.canvas import INK, MUTED, Canvas, Drawing, Limits
from lowfar.output.figures.fonts import CHINESE, chinese_family

_POINTS = 8
# In inches. Margins follow from the lengths of labels, since a layout engine draws twice.
_CELL, _LINE, _LEGEND_KEY = 0.068, 0.165, 0.42
_SMALL_CELL, _SMALL_LINE = 0.054, 0.12
_UNDER_TICKS, _BESIDE_TICKS = 0.24, 0.18
_STYLE: dict[str, Any] = {
    "font.size": _POINTS,
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": _POINTS - 0.5 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "legend.loc": "upper center",
    "legend.frameon": False,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.5,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.4,
    "text.parse_math": False,
    "savefig.dpi": 300,
    "svg.hashsalt": "lowfar",
}
UNDATED: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
}
#: Matplotlib's settings belong to the process, so only one thread at a time may rely on them.
_SETTINGS = threading.RLock()


@contextmanager
def own_style(changes: Mapping[str, Any] = {}) -> Iterator[None]:
    """Matplotlib's defaults and ours, whatever the user has set."""
    style: Any = dict(matplotlib.rcParamsDefault)
    del style["backend"]  # It is no style, and would not be restored.
    with _SETTINGS, matplotlib.rc_context(style | _STYLE | dict(changes)):
        yield


class OwnFigure(Figure):
    """It shows in a notebook, although pyplot does not know of it."""

    is_chinese = False

    def content(self, extension: str) -> bytes:
        content, extension = io.BytesIO(), extension.removeprefix(".")
        # Publishers refuse Type 3, but Chinese fonts seldom have the TrueType outlines of Type 42.
        # Matplotlib 3.11 sizes a PDF's font subsets by the PostScript setting, so both are set.
        fonts = dict.fromkeys(("pdf.fonttype", "ps.fonttype"), 3 if self.is_chinese else 42)
        with own_style(fonts):
            self.savefig(content, format=extension, metadata=UNDATED.get(extension))
        return content.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.content("png"), {"width": round(130 * self.get_figwidth())}


def _give_fonts(texts: Iterable[Text]) -> bool:
    """Returns whether any of the texts is Chinese."""
    chinese = [text for text in texts if CHINESE.search(text.get_text())]
    for text in chinese:
        text.set_fontfamily([*text.get_fontfamily(), chinese_family()])
    return bool(chinese)


def draw_onto(ax: Axes, draw: Drawing, limits: Limits) -> None:
    """What lowfar writes there is never mathematics or TeX, and never lacks its glyphs."""
    with _SETTINGS:
        before = {text: text.get_text() for text in ax.findobj(Text)}
        canvas = Canvas(ax, limits)
        draw(canvas)
        if canvas.keys or canvas.remarks:
            _legend(canvas, "small")
        ours = [text for text in ax.findobj(Text) if text.get_text() not in ("", before.get(text))]
        for text in ours:
            text.set(parse_math=False, usetex=False)
        _give_fonts(ours)


def _legend(canvas: Canvas, size: float | str, **layout: Any) -> None:
    labels, handles = [key[0] for key in canvas.keys], [key[1] for key in canvas.keys]
    title = "\n".join(canvas.remarks)
    canvas.ax.legend(handles, labels, title=title, fontsize=size, title_fontsize=size, **layout)


def draw_alone(draw: Drawing, width: float, limits: Limits) -> OwnFigure:
    """Without a caption, so the key to shortened names is part of the figure."""
    with own_style():
        figure = OwnFigure()
        draw(canvas := Canvas(figure.add_axes((0, 0, 1, 1)), limits))
        entries = (f"{label} = {name}" for name, label in canvas.abbreviations.items())
        room = int((width - 0.1) / _SMALL_CELL)
        lay_out(figure, canvas, width, [line for x in entries for line in chop_cells(x, room)])
        figure.is_chinese = _give_fonts(figure.findobj(Text))
    return figure


def lay_out(
    figure: Figure, canvas: Canvas, width: float, key: list[str], min_rows: int = 0
) -> None:
    """``width`` is in inches. There is room on top for at least ``min_rows`` of legend."""
    ax, labels = canvas.ax, [label for label, _handle in canvas.keys]
    fitting = (n for n in (5, 4, 3, 2, 1) if n == 1 or _legend_width(labels, n) < width - 0.1)
    rows = math.ceil(len(labels) / next(fitting))
    lines = rows + len(canvas.remarks)
    room = max(lines, min_rows) if lines else 0
    left = 0.14 + _widest(ax.get_yticklabels()) + (0.2 if ax.get_ylabel() else 0)
    slanted = _widest(label for label in ax.get_xticklabels() if label.get_rotation())
    left = min(max(left, 0.6 * slanted), 0.6 * width)
    under_ticks = _UNDER_TICKS + max(0.6 * slanted - 0.08, 0)
    right, top = 0.22, 0.12 + _LINE * room
    bottom = under_ticks + 0.18 + _SMALL_LINE * len(key)
    tall = min(0.58 * width, 3.2) * canvas.stretch
    height = bottom + tall + top
    figure.set_size_inches(width, height)
    ax.set_position((left / width, bottom / height, 1 - (left + right) / width, tall / height))
    # Fixed places spare matplotlib from measuring every tick label once more.
    ax.xaxis.set_label_coords(0.5, -under_ticks / tall)
    ax.yaxis.set_label_coords((_BESIDE_TICKS - left) / (width - left - right), 0.5)
    if key:
        figure.text(0.05 / width, 0.04 / height, "\n".join(key), size=6, color=MUTED)
    if lines:
        place = {"bbox_to_anchor": (0.5, 1 - _LINE * (room - lines) / height)}
        columns = math.ceil(len(labels) / rows) if rows else 1
        _legend(canvas, _POINTS - 0.5, ncols=columns, bbox_transform=figure.transFigure, **place)


def _widest(labels: Iterable[Text]) -> float:
    return _CELL * max((cell_len(label.get_text()) for label in labels), default=0)


def _legend_width(labels: Sequence[str], across: int) -> float:
    """Matplotlib fills a legend column by column, the longer columns first."""
    columns = np.array_split(list(map(cell_len, labels)), across)
    return float(sum(_LEGEND_KEY + 0.84 * _CELL * one.max() for one in columns if one.size))
