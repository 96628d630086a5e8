"""``lowfar score``."""

import sys
from contextlib import suppress
from pathlib import Path

from lowfar.cli.flags import command, output_option
from lowfar.cli.invocation import Invocation
from lowfar.core.errors import InputError
from lowfar.core.files import check_destinations, replacing
from lowfar.options.embeddings import ScoreOptions

_TABLES = (".csv", ".txt", ".parquet", ".xlsx")
_OUTPUT = output_option(
    "Write 'enrol test score' here, not to standard output. Also .csv or .parquet. For several "
    "trial lists, this is a folder, and each gets a file NAME.score in it."
)


@command(ScoreOptions, output=_OUTPUT)
def score(typed: Invocation) -> None:
    """Score trials from embeddings, and write a Kaldi score file.

    lowfar score --embeddings xvector.scp --key trials -o scores.txt
    lowfar score --embeddings eval.ark --key trials --center train.ark --cohort cohort.ark
    lowfar score --embeddings xvector.scp --key vox1_O --key vox1_H --with-labels -o scores
    """
    from lowfar.api.embedding_scores import scored, write_scores
    from lowfar.api.provenance import check_reading_options

    check_reading_options(typed.files, typed.options)
    paths = check_destinations(_destinations(typed.options.key, *typed.outputs), typed.inputs)
    lists, archives = scored(typed.files, typed.options)
    for path, batches in zip(paths, lists, strict=False):
        with replacing(path, archives) as file:
            write_scores(batches, file, path.suffix.lower())
    if not paths:
        write_scores(lists[0], sys.stdout.buffer)
        sys.stdout.flush()  # Here, where a full disk or a closed pipe still gets its exit status.


def _destinations(keys: tuple[str, ...], output: str = "") -> list[Path]:
    """In a folder, each list's scores get the name that wespeaker gives them."""
    if len(keys) < 2 and not (keys and output and Path(output).is_dir()):
        return [Path(output)] if output else []
    if not output or Path(output).is_file() or Path(output).suffix in _TABLES:
        raise InputError(
            "several_lists",
            "Several trial lists give several files. Name a folder with {--output}.",
        )
    with suppress(OSError):  # Checking the destinations then says what is wrong.
        Path(output).mkdir(parents=True, exist_ok=True)
    return [Path(output, f"{Path(key).name}.score") for key in keys]
