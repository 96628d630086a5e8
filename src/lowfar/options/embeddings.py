"""The options that turn embeddings into scores."""

from numbers import Number
from typing import Any

from lowfar.options.declaration import Column, Columns, LanguageOptions, Options, option
from lowfar.wording.language import later


class EmbeddingOptions(Options):
    heading = later("Embeddings")

    embeddings: Any = option(
        "Vectors with ids: ark, scp, npz, Parquet, or npy and then its list of ids. The trials in "
        "{--key} are scored from them.",
        "FILE",
        many=True,
    )
    distance: str | None = option(
        "How vectors are compared. The default is cosine. With euclidean, the scores are "
        "distances, so lower means more alike.",
        choices=("cosine", "euclidean"),
    )
    enrol: Any = option("Lines of: model utterance utterance ...", "FILE")
    center: Any = option("Vectors whose mean is subtracted from all others.", "FILE")
    cohort: Any = option("Vectors to normalise the scores against (AS-norm).", "FILE")
    cohort_speakers: Any = option("A spk2utt file, to average the cohort by speaker.", "FILE")
    cohort_size: int = option(
        "The highest cohort scores used. The default is 300.", "N", default=300
    )
    identity: Any = option(
        "Each vector's identity. Without a key, every pair of vectors is a trial.", "FILE|COL"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse_alone("cohort_size", "cohort_speakers", needs=["cohort"])
        if self.distance == "euclidean":
            self.refuse("center", "cohort", beside="distance")
            if "higher_means" in self.declared().keys() - self.given():
                object.__setattr__(self, "higher_means", "negative")
        # Always a tuple, since an array or a frame is neither true nor false.
        object.__setattr__(self, "embeddings", vector_inputs(self.embeddings))


def vector_inputs(given: Any) -> tuple[Any, ...]:
    """A list is several files or objects, unless its items are the rows of one matrix."""
    if not isinstance(given, list | tuple) or (given and all(map(_is_one_vector, given))):
        return () if given is None else (given,)
    return tuple(given)


def _is_one_vector(item: Any) -> bool:
    if hasattr(item, "shape") and not hasattr(item, "columns"):
        return len(item.shape) < 2 and "float" in str(item.dtype).lower()
    return isinstance(item, Number) or (
        isinstance(item, list) and all(isinstance(x, Number) for x in item[:1])
    )


class ScoreOptions(EmbeddingOptions, LanguageOptions):
    heading = later("Reading (COL is a column's name, or its number from 1)")

    key: Any = option("A trial list, with or without labels.", "FILE", many=True)
    with_labels: bool = option(
        "Write target or nontarget after each score, as wespeaker's scripts expect.", default=False
    )
    id: Columns = option("The two columns that name vectors, if that is unclear.", "COL", many=True)
    label: Column | None = option("The column of identities, if that is unclear.", "COL")
    by_position: bool = option("Pair the identities with the vectors row by row.", default=False)
    sheet: str | None = option("The sheet of a workbook to read.", "NAME")
    encoding: str | None = option("The text encoding, if it is misjudged.", "NAME")
