"""Small mistakes in a call, each with the code that a program can match."""

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import lowfar
from lowfar.cli.main import main
from tests.refusal import refused

ARRAYS = [1, 1, 0, 0], [0.9, 0.6, 0.7, 0.2]
SCORES = lowfar.Scores.from_labels(*ARRAYS)
TABLE = dict(zip(("label", "score"), ARRAYS, strict=True))
DISTANCES = lowfar.Scores(negatives=range(1000), higher_means="negative")
MISTAKES = {
    "axes_and_output": lambda: lowfar.plot(SCORES, ax=Figure().add_subplot(), width=4),
    "bad_priors": lambda: lowfar.estimate(SCORES, "min_adcf@0.5:0.3:0.3:1:10:10"),
    "cannot_plot": lambda: lowfar.plot(TABLE),
    "empty_partial_area": lambda: lowfar.pauc(SCORES, fpr=0),
    "figure_as_output": lambda: lowfar.evaluate(TABLE).save("roc.pdf"),
    "lopsided_costs": lambda: lowfar.min_dcf(SCORES, prior=1e-90, miss_cost=1e-90),
    "metric_needs_scores": lambda: lowfar.estimate(SCORES.at(0.5), "auc"),
    "mixed_cluster_types": lambda: lowfar.auc(*ARRAYS, clusters=([1, 2, 3, 4], list("abcd"))),
    "needs_whole_weights": lambda: lowfar.eer(
        lowfar.Scores.from_labels(*ARRAYS, weights=[0.3] * 4), method="kaldi"
    ),
    "no_output_folder": lambda: lowfar.evaluate(TABLE).save("absent/a.json"),
    "other_direction": lambda: SCORES.at(lowfar.choose_threshold(DISTANCES)),
    "output_is_folder": lambda: lowfar.evaluate(TABLE).save("folder.json"),
    "same_output_twice": lambda: lowfar.evaluate(TABLE).save("a.json", "./a.json"),
    "unknown_eer_method": lambda: lowfar.eer(SCORES, method="closest"),
    "weights_out_of_range": lambda: lowfar.auc(*ARRAYS, weights=[1e200] * 4),
}


@pytest.mark.parametrize("code", MISTAKES)
def test_a_mistake_in_python(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder.json").mkdir()
    with refused(code):
        MISTAKES[code]()


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("evalute scores.csv", "unknown_command"),
        ("plot scores.csv", "no_output"),
        ("plot scores.csv -k groups --max-fpr 1% --max-fpr 5% -o a.png", "one_cap"),
    ],
)
def test_a_mistake_in_a_command(command, code):
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code == 2
    error = result.exception.__context__
    assert error.code == code
    assert result.stderr == f"Error: {error}\n"


def test_a_file_that_cannot_be_written(tmp_path):
    (tmp_path / "a.json").symlink_to(tmp_path / "absent" / "a.json")
    with refused("cannot_write"):
        lowfar.evaluate(TABLE).save(tmp_path / "a.json")
