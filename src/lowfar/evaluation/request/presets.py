"""A community's metrics, costs and words, read from presets.toml."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lowfar.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Preset:
    name: str
    field: str
    metrics: Sequence[str]
    three_class_metrics: Sequence[str] = ()
    verifier: Sequence[float] = ()


def load_preset(name: str) -> Preset:
    import tomllib

    presets = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    key = str(name).strip().casefold()
    if key not in presets:
        raise InputError(f"There is no preset {name!r}. Choose {', '.join(presets)}.")
    return Preset(name=key, **presets[key])
