"""A font for Chinese text, which matplotlib's own fonts would draw as boxes."""

import re
from contextlib import suppress
from functools import cache

from matplotlib import font_manager

from lowfar.core.errors import InputError

CHINESE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
_FAMILIES = (
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Source Han Sans CN",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "SimHei",
    "Heiti SC",
    "SimSun",
    "Arial Unicode MS",
    # Before 3.11, matplotlib sees only this first face of Noto's collection. It has Chinese too.
    "Noto Sans CJK JP",
)


def _known_family() -> str | None:
    known = {font.name for font in font_manager.fontManager.ttflist}
    return next((family for family in _FAMILIES if family in known), None)


@cache
def chinese_family() -> str:
    if _known_family() is None:
        # Matplotlib's stored list of fonts does not notice one installed since.
        listed = {font.fname for font in font_manager.fontManager.ttflist}
        for path in set(font_manager.findSystemFonts()) - listed:
            with suppress(OSError, RuntimeError, ValueError):
                font_manager.fontManager.addfont(path)
    family = _known_family()
    if family is None:
        raise InputError(
            "no_chinese_font",
            "This figure has Chinese text, and no Chinese font is installed. Install Noto Sans "
            "CJK SC (on Debian or Ubuntu: apt install fonts-noto-cjk), and run it again.",
        )
    return family
