"""Remarks that travel with results."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Note:
    """Something that the reader of a result must know.

    Programs match on ``code``. ``template`` is a literal ``str.format`` sentence, kept apart from
    its ``values`` so that it can be translated.
    """

    code: str
    template: str
    values: Mapping[str, object] = field(default_factory=dict)

    @property
    def message(self) -> str:
        return self.template.format_map(self.values)
