"""The deployed threshold: a map from each group of trials to its own ``Threshold``."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

from lowfar.core.classes import label_key
from lowfar.core.errors import InputError
from lowfar.core.files import FilePath, strict
from lowfar.core.notes import Note
from lowfar.decisions.stored import digest, other_systems, read_stored, write_stored
from lowfar.decisions.threshold import EDITED, Threshold

#: A group's value in each of the columns.
GroupKey: TypeAlias = tuple[Any, ...]

#: The keys of a saved threshold that differ between groups. The others are written once.
_OWN_KEYS = ("threshold", "rule", "evidence")


@dataclass(frozen=True)
class DeployedThreshold:
    """A threshold for each group. With no columns there is one group, which holds every trial.

    Attributes
    ----------
    by : tuple of str
        The columns that make the groups.
    thresholds : mapping
        From a group's values in those columns to its ``Threshold``.
    edges : mapping
        For a column of numbers that is cut into bands, their edges.

    Examples
    --------
    >>> import lowfar
    >>> table = {"label": [0] * 800, "quality": [75, 95] * 400, "score": list(range(800))}
    >>> deployed = lowfar.threshold(table, by="quality")
    >>> deployed.of({"quality": 95}).value
    800
    """

    by: tuple[str, ...]
    thresholds: Mapping[GroupKey, Threshold]
    edges: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    #: Files before format 3 hold a value that was written 0.10 as 0.1.
    keeps_spelling: bool = field(default=True, repr=False)

    @classmethod
    def holding(cls, threshold: "Threshold | DeployedThreshold") -> "DeployedThreshold":
        """Either kind as this one."""
        return cls((), {(): threshold}) if isinstance(threshold, Threshold) else threshold

    @property
    def common(self) -> Threshold:
        """Any group's threshold, for what they share: cap, direction, system and filter."""
        return next(iter(self.thresholds.values()))

    @property
    def groups(self) -> list[tuple[dict[str, Any], Threshold]]:
        """Each group, as a value for each column, with its threshold."""
        return [(dict(zip(self.by, key, strict=True)), own) for key, own in self.thresholds.items()]

    @property
    def fingerprint(self) -> str:
        """Ties a review list to the thresholds that made it. Lists hold it: never change it."""
        values = [None if x.value is None else float(x.value) for x in self.thresholds.values()]
        return digest((values, self.common.higher_means, self.common.calibration_fingerprint))

    def of(self, group: Mapping[str, Any]) -> Threshold:
        """The threshold of a group, which may have further columns. An unknown one is refused."""
        return self.thresholds[self.key_of(group)]

    def key_of(self, group: Mapping[str, Any]) -> GroupKey:
        """75 is ``"75"`` and ``75.0``, and letter case is no matter; but 1.10 is not 1.1."""
        key = tuple(group[name] for name in self.by)
        if key in self.thresholds:
            return key
        alike = self._keys_by_spelling.get(self._spelling(key), [])
        if len(alike) == 1:
            return alike[0]
        raise InputError(
            "group_without_threshold",
            "There is no threshold for {group}. There are some for {known!r}. Choose one on "
            "negatives of that group too, or select the others, with a {--where} for each.",
            group=group_name({name: group[name] for name in self.by}),
            known=[group_name(known) for known, _ in self.groups],
        )

    def notes_for(self, system: str) -> list[Note]:
        """What to say when it is applied to the scores of this name."""
        codes = {note.code for own in self.thresholds.values() for note in own.notes}
        others = other_systems([system], [self.common.system or system])
        return [EDITED, *others] if EDITED.code in codes else others

    def _spelling(self, key: GroupKey) -> GroupKey:
        def spelt(value: Any) -> str:
            is_decimal = re.fullmatch(r"\d+\.\d*[1-9]\d*", str(value))
            return str(value) if is_decimal and self.keeps_spelling else label_key(value)

        return tuple(None if value is None else spelt(value) for value in key)

    @cached_property
    def _keys_by_spelling(self) -> dict[GroupKey, list[GroupKey]]:
        keys: dict[GroupKey, list[GroupKey]] = {}
        for key in self.thresholds:
            keys.setdefault(self._spelling(key), []).append(key)
        return keys

    def to_dict(self) -> dict[str, Any]:
        """The content of the saved file."""
        record = self.common.to_dict()
        if not self.by:
            return record
        groups = []
        for group, threshold in self.groups:
            own = threshold.to_dict()
            groups.append({"group": group} | {key: own[key] for key in (*_OWN_KEYS, "notes")})
        shared = {key: value for key, value in record.items() if key not in _OWN_KEYS}
        return dict(shared, **strict({"by": self.by, "edges": dict(self.edges), "groups": groups}))

    def save(self, path: FilePath) -> None:
        """Write a JSON file for ``load``, ``lowfar apply`` and ``--threshold``."""
        write_stored(path, self.to_dict(), self.common.inputs)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read any saved threshold, with groups or without."""
        with read_stored(path, "threshold") as data:
            return cls.from_dict(data, Path(path))

    @classmethod
    def from_dict(cls, data: dict[str, Any], path: Path) -> Self:
        """The reverse of ``to_dict``, for the content of the file at ``path``."""
        if "groups" not in data:
            return cls((), {(): Threshold.from_dict(data, path)})
        if not (data["groups"] and data["by"]):
            raise ValueError("groups")
        by = tuple(map(str, data["by"]))
        thresholds = {
            tuple(own["group"][name] for name in by): Threshold.from_dict(data | own, path)
            for own in data["groups"]
        }
        edges = {name: tuple(map(float, found)) for name, found in dict(data["edges"]).items()}
        return cls(by, thresholds, edges, keeps_spelling=data["format"] >= 3)


def group_name(group: Mapping[str, Any]) -> str:
    """As ``--where`` would select it: ``carrier=image, quality=75``."""
    return ", ".join(f"{name}={'' if value is None else value}" for name, value in group.items())
