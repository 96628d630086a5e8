"""The field's file layouts, as data."""

from collections.abc import Sequence
from dataclasses import dataclass

from lowfar.reading.schema.vocabulary import name_key

_SHORTHAND = {"label": "L", "score": "S"}


@dataclass(frozen=True)
class Layout:
    """The columns of a file without a header."""

    title: str
    columns: str
    #: A column, and what its values must look like, where the shape alone does not settle it.
    clue: tuple[str, str] | None = None
    #: Whether a trial is positive when ``claimed`` equals ``real``.
    by_identity: bool = False

    @property
    def names(self) -> list[str]:
        return self.columns.split()

    @property
    def shape(self) -> str:
        """``L`` for the label, ``S`` for the score, and a dot for any other column."""
        return "".join(_SHORTHAND.get(name, ".") for name in self.names)


_ATTACK = ("attack", r"-|bonafide|[AS]\d\d|[ABC]{2}")
_UTTERANCE = ("utterance", r"([A-Z]{2}_)?[TDE]_\d+")

#: Of layouts with one shape, the first that fits is taken.
LAYOUTS = (
    Layout("", "score"),
    Layout("", "label score"),
    Layout("Kaldi EER input", "score label"),
    Layout("", "id score"),
    Layout("", "score id"),
    Layout("", "id label"),
    Layout("", "label id"),
    Layout("Kaldi scores", "enrol test score"),
    Layout("Kaldi trials", "enrol test label"),
    Layout("VoxSRC scores", "score enrol test"),
    Layout("VoxCeleb trials", "label enrol test"),
    Layout("ASVspoof ASV scores", "attack label score", _ATTACK),
    Layout("", "id label score"),
    Layout("", "id score label"),
    Layout("ASVspoof scores", "utterance attack label score", _ATTACK),
    Layout("SpeechBrain scores", "enrol test label score"),
    Layout("a-DCF scores", "speaker utterance score label", ("label", "spoof")),
    Layout("wespeaker scores", "enrol test score label"),
    Layout("", "label enrol test score"),
    Layout("", "score enrol test label"),
    Layout("bob scores", "claimed real probe score", by_identity=True),
    Layout("bob scores", "claimed model real probe score", by_identity=True),
    Layout("NIST SRE output", "enrol test side score", ("side", "[abAB]")),
    Layout("NIST SRE key", "enrol test side label", ("side", "[abAB]")),
    Layout("ASVspoof 2019 key", "speaker utterance environment attack label", _ATTACK),
    Layout("ASVspoof 2019 scores", "speaker utterance environment attack label score", _ATTACK),
    Layout(
        "ASVspoof 2021 key", "speaker utterance codec channel attack label trim subset", _UTTERANCE
    ),
)

#: Headers that are read by their names like any other; this only says whose they are.
_HEADERS = {
    "NIST SRE output": "modelid segmentid llr",
    "NIST SRE key": "modelid segmentid targettype",
    "ASVspoof 5 scores": "filename cmscore",
    "ASVspoof 5 key": "filename cmlabel",
    "bob.bio scores": "biorefsubjectid probesubjectid",
    "bob.pad scores": "claimedid isbonafide",
    "StegExpose": "filename abovestegothreshold",
}


def header_title(header: Sequence[str]) -> str:
    keys = set(map(name_key, header))
    return next((title for title, names in _HEADERS.items() if keys >= set(names.split())), "")
