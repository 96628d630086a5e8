"""Figures onto a caller's axes, into files and into the report. No style outlives a call."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from rich.cells import cell_len

from lowfar.output.figures.canvas import INK, MUTED, Canvas
from lowfar.output.figures.fonts import CHINESE, chinese_family
from lowfar.output.figures.registry import Kind, Subject
from lowfar.output.language import _

_REPORT_WIDTH = 3.9
_POINTS = 8
# In inches. Margins follow from the lengths of labels, since a layout engine draws twice.
_CELL, _LINE, _LEGEND_KEY = 0.068, 0.165, 0.42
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
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "savefig.dpi": 300,
    "svg.hashsalt": "lowfar",
}
_UNDATED: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
}


@contextmanager
def _own_style(**changes: Any) -> Iterator[None]:
    """Matplotlib's defaults and ours, whatever the user has set."""
    with matplotlib.style.context(["default", _STYLE | changes]):
        yield


class OwnFigure(Figure):
    """It shows in a notebook, although pyplot does not know of it."""

    def content(self, extension: str) -> bytes:
        content = io.BytesIO()
        # Chinese fonts seldom have the TrueType outlines that Type 42 promises a PDF's reader.
        is_chinese = any(CHINESE.search(text.get_text()) for text in self.findobj(Text))
        with _own_style(**{"pdf.fonttype": 3} if is_chinese else {}):
            self.savefig(content, format=extension, metadata=_UNDATED.get(extension))
        return content.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.content("png"), {"width": round(130 * self.get_figwidth())}


@contextmanager
def _as_plain_text(ax: Axes, *, needs_font: bool) -> Iterator[None]:
    """What is written inside is never mathematics or TeX, and never lacks its glyphs."""
    before = {text: text.get_text() for text in ax.findobj(Text)}
    yield
    for text in ax.findobj(Text):
        if text.get_text() and text.get_text() != before.get(text):
            text.set(parse_math=False, usetex=False)
            if needs_font and CHINESE.search(text.get_text()):
                text.set_fontfamily([*text.get_fontfamily(), chinese_family()])


def draw_onto(ax: Axes, kind: Kind, subject: Subject) -> None:
    canvas = Canvas(ax)
    with _as_plain_text(ax, needs_font=True):
        kind.draw(canvas, subject)
        if canvas.keys:
            ax.legend(canvas.keys.values(), canvas.keys, fontsize="small")


@dataclass(frozen=True)
class Drawn:
    figure: OwnFigure
    title: str
    caption: str


def draw_alone(kind: Kind, subject: Subject, width: float, *, for_page: bool = False) -> Drawn:
    """A figure ``width`` inches wide, with its legend on top."""
    with _own_style():
        figure = OwnFigure()
        canvas = Canvas(figure.add_axes((0, 0, 1, 1)))
        with _as_plain_text(canvas.ax, needs_font=not for_page):
            caption = kind.draw(canvas, subject)
            # On a page, equal room for legends lines up the axes of neighbours.
            _lay_out(figure, canvas, width, least_rows=2 * for_page)
    return Drawn(figure, canvas.title or _(kind.title), caption)


def _lay_out(figure: Figure, canvas: Canvas, width: float, least_rows: int) -> None:
    ax, labels = canvas.ax, list(canvas.keys)
    fitting = (n for n in (5, 4, 3, 2, 1) if n == 1 or _legend_width(labels, n) < width - 0.1)
    rows = -(-len(labels) // next(fitting))
    room = max(rows, least_rows * bool(rows))
    widest = max((cell_len(label.get_text()) for label in ax.get_yticklabels()), default=0)
    left = min(0.14 + _CELL * widest + 0.2 * bool(ax.get_ylabel()), 0.6 * width)
    right, bottom, top = 0.22, 0.42, 0.12 + _LINE * room
    tall = min(0.58 * width, 3.2) * canvas.stretch
    height = bottom + tall + top
    figure.set_size_inches(width, height)
    ax.set_position((left / width, bottom / height, 1 - (left + right) / width, tall / height))
    if labels:
        spacing = {"columnspacing": 1.0, "handletextpad": 0.5, "borderpad": 0, "labelspacing": 0.4}
        ax.legend(
            canvas.keys.values(),
            labels,
            loc="upper center",
            bbox_to_anchor=(0.5, 1 - _LINE * (room - rows) / height),
            bbox_transform=figure.transFigure,
            ncols=-(-len(labels) // rows),
            frameon=False,
            fontsize=_POINTS - 0.5,
            **spacing,
        )


def _legend_width(labels: Sequence[str], across: int) -> float:
    """Matplotlib fills a legend column by column, the longer columns first."""
    rows, extra = divmod(len(labels), across)
    starts = [column * rows + min(column, extra) for column in range(across + 1)]
    columns = (labels[starts[at] : starts[at + 1]] for at in range(across))
    return sum(_LEGEND_KEY + 0.86 * _CELL * max(map(cell_len, one)) for one in columns if one)


@dataclass(frozen=True)
class Inline:
    svg: str
    drawn: Drawn

    def position(self, x: float, y: float) -> tuple[float, float]:
        """Where a data point lies in the picture, in percent from its top left corner."""
        figure, ax = self.drawn.figure, self.drawn.figure.axes[0]
        across, up = (ax.transData - figure.transFigure).transform((max(x, ax.get_xlim()[0]), y))
        return round(100 * across, 2), round(100 * (1 - up), 2)


def inline(kind: Kind, subject: Subject, unique: str) -> Inline:
    """SVG for a page. Its text stays text, in the reader's own fonts, so none is needed here."""
    drawn = draw_alone(kind, subject, _REPORT_WIDTH, for_page=True)
    content = io.StringIO()
    with _own_style(**{"svg.fonttype": "none", "svg.hashsalt": unique}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        drawn.figure.savefig(content, format="svg", metadata=_UNDATED["svg"], transparent=True)
    svg = content.getvalue()
    return Inline(re.sub(r"<[^>]*>\s*", _compact, svg[svg.index("<svg") :]), drawn)


def _compact(tag: re.Match[str]) -> str:
    """Without ids that would repeat on a page, fonts, or digits that no screen can show."""
    text = re.sub(r'(?<=^<g) id="[^"]*"|font-family:[^;"]*;?| xmlns(:xlink)?="[^"]*"', "", tag[0])
    if text.startswith("<text"):
        return text
    return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", text).split()).replace(" L ", " ")
