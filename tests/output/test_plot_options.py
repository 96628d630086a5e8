"""Every option of plot changes its figure, or is refused."""

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

import lowfar
from lowfar.api.figure_kind import asked_kind
from lowfar.cli.main import main
from lowfar.options.evaluating import EvaluateOptions
from lowfar.options.figures import FigureOptions, PlotOptions
from lowfar.options.inputs import InputOptions
from lowfar.output.figures.registry import all_kinds

_RANDOM, _SIZE = np.random.default_rng(0), 2400
_LABELS, _ROWS = _RANDOM.random(_SIZE) < 0.3, np.arange(_SIZE)
TABLE = pl.DataFrame(
    {
        "label": _LABELS,
        "score": _RANDOM.normal(_LABELS * (1 + _ROWS % 2)),
        "gender": np.where(_ROWS % 2, "f", "m"),
        "rate": _ROWS % 3,
        "photo": _ROWS // 2,
    }
)
#: What a kind needs before it can be drawn at all.
NEEDS = {
    "heatmap": {"by": ["gender", "rate"]},
    "rate": {"by": "rate"},
    "groups": {"by": "rate"},
    "versus": {"by": "rate"},
    "sources": {"cluster": "photo"},
}
CHANGES = {
    "by": {"by": "gender"},
    "metrics": {"metrics": "min_dcf@0.3"},
    "threshold": {"threshold": 0.5},
    "max_fpr": {"max_fpr": 0.2},
    "max_fnr": {"max_fnr": 0.2},
    "rule": {"rule": "eer"},
    "max_reviews": {"max_reviews": 200, "volume": 1000, "prevalence": 0.1},
    "prevalence": {"prevalence": 0.1},
    "volume": {"volume": 1000, "prevalence": 0.1},
    "confidence": {"confidence": 0.8},
    "no_intervals": {"no_intervals": True},
    "digits": {"digits": 4},
    "name": {"name": "ours"},
    "bands": {"bands": "none"},
}
#: These change what is read or measured, under every figure, or matter only to certain metrics.
ELSEWHERE = {"calibration", "preset", "equalise", "paired", "cross_validate", "seed", "asv"}
ELSEWHERE |= {"asv_key", "lang", "kind", "system", "xlim", "ylim", "width", "attributes", "claims"}


def drawn(kind, **options):
    """All that the figure holds, as the command would draw it."""
    given = PlotOptions(kind=kind, **{"cluster": "none", "split": "none"} | options)
    asked_kind(given)
    found = lowfar.evaluate(TABLE, **EvaluateOptions.taken_from(given).given())
    ax = Figure().add_subplot()
    lowfar.plot(found, ax=ax, **FigureOptions.taken_from(given).given())
    legend = ax.get_legend()
    texts = [*ax.texts, *ax.get_yticklabels(), *(legend.get_texts() if legend else ())]
    shapes = [path.vertices.tobytes() for x in ax.collections for path in x.get_paths()]
    return [x.get_text() for x in texts], [x.get_xydata().tobytes() for x in ax.lines], shapes


def test_every_option_is_accounted_for():
    own = PlotOptions.declared().keys() - InputOptions.declared().keys()
    assert own - ELSEWHERE == set(CHANGES)


@pytest.mark.parametrize("kind", [x for x in all_kinds() if x not in ("cmc", "validity")])
def test_an_option_changes_the_figure_or_is_refused(kind):
    needs, idle = NEEDS.get(kind, {}), []
    plain = drawn(kind, **needs)
    for name, change in CHANGES.items():
        try:
            if drawn(kind, **needs | change) == plain:
                idle.append(name)
        except lowfar.InputError as error:
            assert error.code in ("idle_option", "figure_needs")  # noqa: PT017
    assert idle == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("-k det --threshold 1", "--threshold would change nothing in this det figure"),
        ("-k prevalence --prevalence 1% --volume 9", "--volume would change nothing"),
        ("-k groups -m auc -m eer", "--metric would change nothing"),
        ("-k cmc --by rate", "--by would change nothing"),
        ("-k errors --max-fpr 1% --max-fpr 5%", "takes one cap"),
        ("--rows rate", "--rows"),
    ],
)
def test_the_command_refuses_before_it_reads(tmp_path, arguments, said):
    done = CliRunner().invoke(
        main, ["plot", "absent.csv", *arguments.split(), f"-o{tmp_path}/a.png"]
    )
    assert done.exit_code == 2
    assert said in done.output


def test_each_group_gets_its_own_curve():
    ax = lowfar.plot(lowfar.evaluate(TABLE, by="gender", cluster="none"), "det").axes[0]
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == ["f", "m"]
    for line, gender in zip(ax.lines, "fm", strict=False):
        own = TABLE.filter(gender=gender)
        fpr, tpr, _ = roc_curve(own["label"], own["score"], drop_intermediate=False)
        real = np.column_stack([fpr.clip(line.get_xdata()[0]), 1 - tpr])
        assert set(map(tuple, line.get_xydata().round(9))) <= set(map(tuple, real.round(9)))
