"""Which label is the positive class. Never guessed from how labels sort."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal

from lowfar.core.errors import InputError, listing


@dataclass(frozen=True)
class LabelPair:
    """Two labels whose meaning is settled, and the field that uses them."""

    positive: str
    negative: str
    field: str = "general"


KNOWN_PAIRS = (
    LabelPair("1", "0"),
    LabelPair("1", "-1"),
    LabelPair("stego", "cover", "stego"),
    LabelPair("stego", "clean", "stego"),
    LabelPair("载密", "干净", "stego"),
    LabelPair("载密", "载体", "stego"),
    LabelPair("载密", "原始", "stego"),
    LabelPair("含密", "原始", "stego"),
    LabelPair("含密", "载体", "stego"),
    LabelPair("隐写", "正常", "stego"),
    LabelPair("target", "nontarget", "verification"),
    LabelPair("tgt", "imp", "verification"),
    LabelPair("genuine", "impostor", "verification"),
    LabelPair("bonafide", "spoof", "antispoofing"),
)

_SPELLINGS = {
    "true": "1",
    "false": "0",
    "non-target": "nontarget",
    "non_target": "nontarget",
    "imposter": "impostor",
    "bona fide": "bonafide",
    "bona-fide": "bonafide",
    "bona_fide": "bonafide",
}
_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d{0,30})?(e[+-]?0?\d)?", re.ASCII)


def label_key(label: object) -> str:
    """The form in which labels are compared: ``" Stego"`` is ``stego``, and ``1.0`` is ``1``."""
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    text = unicodedata.normalize("NFKC", text).strip().casefold()
    if _NUMBER.fullmatch(text):
        return f"{(Decimal(text) + 0).normalize():f}"
    return _SPELLINGS.get(text, text)


@dataclass(frozen=True)
class Classes:
    """The keys of the two classes. A class that is neither present nor named has ``None``."""

    positive: str | None
    negative: str | None
    field: str = "general"


def known_pair(keys: Collection[str]) -> LabelPair | None:
    """The first known pair that holds all these label keys."""
    return next((pair for pair in KNOWN_PAIRS if set(keys) <= {pair.positive, pair.negative}), None)


def choose_classes(
    labels: Iterable[object],
    *,
    positive: object = None,
    negative: object = None,
    where: str = "the labels",
) -> Classes:
    """Settle the two classes from the distinct ``labels``.

    Only when both classes are named may there be other labels; the caller leaves those out.
    ``where`` names the labels' place in error messages.
    """
    spelling = {label_key(label): label for label in labels}
    named = {
        role: label_key(label)
        for role, label in (("positive", positive), ("negative", negative))
        if label is not None
    }
    if len(named) < 2 and len(spelling) > 2:
        raise InputError(
            f"Found {len(spelling):,} different labels in {where}: {listing(spelling.values())}. "
            "Correct the stray ones, or name both classes with --positive and --negative "
            "(positive= and negative= in Python) to leave the others out."
        )
    if not named:
        return _known_classes(spelling, where)
    if len(set(named.values())) < len(named):
        raise InputError(f"The positive and the negative label are both {positive!r}.")
    others = [key for key in spelling if key not in named.values()]
    for role, key in named.items():
        # A named class may be absent, as from a file of covers, but not beside unexplained labels.
        if key not in spelling and len(others) > 2 - len(named):
            raise InputError(
                f"The {role} label {key!r} is not in {where}. Found {listing(spelling.values())}; "
                f"name one of those with --{role} ({role}= in Python)."
            )
    other = next(iter(others), None)
    keys = named.get("positive", other), named.get("negative", other)
    pair = known_pair([key for key in keys if key is not None])
    return Classes(*keys, pair.field if pair else "general")


def _known_classes(spelling: dict[str, object], where: str) -> Classes:
    pair = known_pair(spelling)
    if pair is None:
        raise InputError(
            f"Cannot tell which label is positive in {where}: {listing(spelling.values())}. "
            "Name the class to be detected or accepted with --positive (positive= in Python)."
        )
    return Classes(pair.positive, pair.negative, pair.field)
