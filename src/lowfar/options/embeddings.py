"""The options that turn embeddings into scores."""

from dataclasses import dataclass
from typing import Any

from lowfar.options.declaration import Columns, LanguageOptions, Options, Table, option
from lowfar.options.pairs import PairOptions
from lowfar.wording.language import later


@dataclass(frozen=True, kw_only=True)
class EmbeddingOptions(Options):
    heading = later("Embeddings")

    embeddings: Any = option(
        "Vectors with ids: ark, scp, npz, Parquet, or npy and then its list of ids. The trials in "
        "{--key} are scored by cosine.",
        "FILE",
        many=True,
    )
    enrol: Any = option("Lines of: model utterance utterance ...", "FILE")
    center: Any = option("Vectors whose mean is subtracted from all others.", "FILE")
    cohort: Any = option("Vectors to normalise the scores against (AS-norm).", "FILE")
    cohort_size: int = option(
        "The highest cohort scores used. The default is 300.", "N", default=300
    )


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(EmbeddingOptions, PairOptions, LanguageOptions):
    heading = later("Reading (COL is a column's name, or its number from 1)")

    key: Table | None = option("The trial list, with or without labels.", "FILE")
    id: Columns = option("The two columns that name vectors, if that is unclear.", "COL", many=True)
    sheet: str | None = option("The sheet of a workbook to read.", "NAME")
    encoding: str | None = option("The text encoding, if it is misjudged.", "NAME")
