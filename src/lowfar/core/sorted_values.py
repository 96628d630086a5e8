"""What a metric may ask of a class's sorted scores, which need not be in memory."""

from typing import Any, Literal, Protocol, overload

import numpy as np

from lowfar.core.arrays import Array


class SortedValues(Protocol):
    """Scores in rising order. A NumPy array is one; a streamed class answers from counts.

    A metric looks things up in the larger class, and walks only through the scarcer one.
    """

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __len__(self) -> int: ...

    @overload
    def __getitem__(self, position: int, /) -> Any: ...

    @overload
    def __getitem__(self, position: slice, /) -> Array:
        """A slice walks the class, which one that is only counted refuses."""

    def take(self, ranks: Array, /, *, mode: Literal["raise", "clip"] = "raise") -> Array: ...

    def searchsorted(self, needles: Any, /, side: Literal["left", "right"] = "left") -> Any: ...
