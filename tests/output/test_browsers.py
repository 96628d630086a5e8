"""Number entry and layout, in each of the three browser engines."""

import html
import shutil
from contextlib import contextmanager

import polars as pl
import pytest

import lowfar
from tests.output import browsers

PHONE, DESKTOP = 360, 1100
REFUSED = ""
PREVALENCES = {
    "0.5": "= 0.5%",
    "0,5": "= 0.5%",
    "0,005": "= 0.005%",
    ".5 %": "= 0.5%",
    "5‰": "= 0.5%",
    "７‱": "= 0.07%",
    "０．５％": "= 0.5%",
    "0。5": "= 0.5%",
    "1.250": "= 1.25%",
    "1e-3": "= 0.001%",
    "100": "= 100%",
    **dict.fromkeys(["", "%", "101", "-1", "1,250", "1/200", "1 5", "0.5.1", "5k", "½"], REFUSED),
}
VOLUMES = {
    **dict.fromkeys(
        [
            "100万",
            "1M",
            "1000k",
            "1,000,000",
            "1 000 000",
            "1.000.000",
            "1e6",
            "１００万",
            "0.01亿",
        ],
        "= 1,000,000",
    ),
    "1,5M": "= 1,500,000",
    "2.5万": "= 25,000",
    "1,500": "= 1,500",
    **dict.fromkeys(
        ["", "0", "M", "1.500", "1m", "10²", "1万5", "1,00,000", "5%", "0x10"], REFUSED
    ),
}
#: A frame gives the page any width, which a window does not.
IN_FRAME = """
const frame = document.querySelector("iframe");
const page = frame.contentDocument;
const isShown = (one) => one.getClientRects().length > 0;
const all = (selector) => [...page.querySelectorAll(selector)].filter(isShown);
const box = (one) => one.getBoundingClientRect();
"""
TYPE = """
const [name, texts] = arguments;
const [field] = all(`[name=${name}]`);
return texts.map((text) => {
    field.focus();
    field.select();
    page.execCommand("delete");
    for (const character of text) page.execCommand("insertText", false, character);
    const isComputed = all("[data-day=reviews]")[0].textContent !== "–";
    const isExplained = isShown(field.parentElement.querySelector("small"));
    return [field.parentElement.querySelector("output").textContent, isComputed, isExplained];
});
"""
MEASURE = """
const [width] = arguments;
frame.style.width = `${width}px`;
box(frame);
page.querySelectorAll("details").forEach((one) => (one.open = true));
const stickingOut = (selector, around) => all(selector).filter((one) => {
    const [inner, outer] = [box(one), box(one.closest(around))];
    return inner.left < outer.left - 1 || inner.right > outer.right + 1;
}).map((one) => one.textContent);
return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    clipped: stickingOut("svg text", "svg"),
    hidden_figures: stickingOut(".scroll tbody td:first-of-type", ".scroll"),
    hidden_verdicts: stickingOut(".scroll td.words", ".scroll"),
    links: all("nav a").length,
};
"""
COMMANDS = """
frame.style.width = `${arguments[0]}px`;
box(frame);
const [block] = all(".commands pre").filter(isShown);
frame.contentWindow.showCommand(block, arguments[1]);
page.getSelection().selectAllChildren(block);
const heights = [...block.children].map((word) => Math.round(box(word).height));
return [page.getSelection().toString(), new Set(heights).size];
"""


@pytest.fixture(scope="module")
def framed_report(tmp_path_factory, table):
    """A report with long names and two systems, inside a frame."""
    folder = tmp_path_factory.mktemp("page")
    names = [f"{'experiments/' * 3}{at}/{'pretrained_' * 4}final" for at in "ab"]
    frame = table().with_columns(
        pl.col("score").alias(names[0]),
        (pl.col("score") + pl.col("score").shuffle(1)).alias(names[1]),
        site=pl.Series(names * 300),
    )
    found = lowfar.evaluate(frame, score=names, by="site", prevalence=0.001, volume=1e6)
    found.save(folder / "report.html")
    source = html.escape((folder / "report.html").read_text(encoding="utf-8"))
    framed = f'<meta charset="utf-8"><iframe height="700" srcdoc="{source}"></iframe>'
    (folder / "framed.html").write_text(framed, encoding="utf-8")
    return (folder / "framed.html").as_uri()


@pytest.fixture(scope="module", params=["chromium", "firefox", "webkit"])
def run(request, framed_report, needs, tmp_path_factory):
    """Runs a script in the framed report."""

    @contextmanager
    def chromium(url, _folder):
        with request.getfixturevalue("browser").new_page() as page:
            page.goto(url)
            wrapped = "args => (function () {%s})(...args)"
            yield lambda script, *args: page.evaluate(wrapped % script, list(args))

    programs, opened = {
        "chromium": ([], chromium),
        "firefox": (["firefox-esr"], browsers.firefox),
        "webkit": (["WebKitWebDriver", "xvfb-run"], browsers.webkit),
    }[request.param]
    needs(all(map(shutil.which, programs)), request.param)
    with opened(framed_report, tmp_path_factory.mktemp("profile")) as run_script:
        yield lambda script, *args: run_script(IN_FRAME + script, *args)


@pytest.mark.parametrize(("field", "readings"), [("prevalence", PREVALENCES), ("volume", VOLUMES)])
def test_a_typed_number_is_read_rightly_or_refused(run, field, readings):
    found = run(TYPE, field, [*readings, "1"])
    assert dict(zip(readings, found, strict=False)) == {
        text: [reading, reading != REFUSED, reading == REFUSED]
        for text, reading in readings.items()
    }


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_long_names_leave_the_figures_in_view(run, width):
    assert run(MEASURE, width) == {
        "overflow": 0,
        "clipped": [],
        "hidden_figures": [],
        "hidden_verdicts": [],
        "links": 6,
    }


def test_a_command_is_copied_whole_and_never_breaks_inside_an_option(run):
    command = "lowfar evaluate 'a  b.csv'" + " --higher-means negative --max-fpr 1%" * 9
    assert run(COMMANDS, PHONE, command) == [command, 1]
