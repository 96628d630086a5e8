"""The options for all pairs of a gallery."""

from typing import Any

from lowfar.options.declaration import Options, option
from lowfar.wording.language import later


class PairOptions(Options):
    heading = later("Embeddings")

    identity: Any = option(
        "Each vector's identity. Without a key, every pair of vectors is a trial.", "FILE|COL"
    )
