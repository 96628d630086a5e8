"""The options that turn embeddings into scores."""

from dataclasses import dataclass
from typing import Any

from lowfar.options.declaration import Options, option
from lowfar.wording.language import later


@dataclass(frozen=True, kw_only=True)
class EmbeddingOptions(Options):
    heading = later("Embeddings")

    embeddings: Any = option(
        "Vectors with ids. The trials in {--key} are scored by cosine.", "FILE", many=True
    )
    enrol: Any = option("Lines of: model utterance utterance ...", "FILE")
    center: Any = option("Vectors whose mean is subtracted from all others.", "FILE")
    cohort: Any = option("Vectors to normalise the scores against (AS-norm).", "FILE")
    cohort_size: int = option(
        "The highest cohort scores used. The default is 300.", "N", default=300
    )
