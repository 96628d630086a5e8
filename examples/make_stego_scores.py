"""Embed in tiles of photographs, run two detectors and write their scores as CSV.

README.md, beside this script, says what to install and where the photographs come from.
"""

import argparse
import csv
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import count, cycle, product
from pathlib import Path
from typing import NamedTuple

import conseal
import numpy as np
import sealwatch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

SEED = 1
TILE_SIDE = 128
TILES_PER_PHOTOGRAPH = 64
COVERS_PER_EMBEDDED_COVER = 10
SPLIT_CYCLE = ("train", "validation", "test", "train", "validation", "test", "validation", "test")

ALGORITHMS = {
    "LSBR": partial(conseal.lsb.simulate, modify=conseal.LSB_REPLACEMENT),
    "LSBM": partial(conseal.lsb.simulate, modify=conseal.LSB_MATCHING),
    "S-UNIWARD": conseal.suniward.simulate_single_channel,
}
RATES = (0.01, 0.1, 0.4, 0.8)
TRAINING_RATE = 0.4

# Under usr/share: a path pattern and the names to put in it. Drawings and renders are left out.
COLLECTIONS = {
    "backgrounds/{}_by_*.jpg": """
        aitzgorri analogpattern Bridge Dragonfly free friends greentock Kleiber life
        picosdeeuropa Picture_0B Picture_1A seeding sunset Wine""",
    "backgrounds/mate/nature/{}.jpg": """
        Aqua Blinds Dune FreshFlower Garden GreenMeadow LadyBird RainDrops Storm TwoWings Wood
        YellowFlower""",
    "wallpapers/{}/contents/images/2560x1600.jpg": """
        BytheWater ColdRipple ColorfulCups DarkestHour EveningGlow FallenLeaf Grey Kite
        OneStandsOut Path summer_1am""",
    "tuxpaint/templates/{}.jpg": """
        burnt_bark cliff corn_maze jellyfish lighthouse mossy_bark mossy_log mudstone
        ocean_splash ocean_waves redwoods_above rocks sheep spiders_web sun_behind_clouds
        sun_behind_leaves trees_above trees_at_dusk wool_mill_machine""",
}
COLUMNS = ("file", "cover_id", "source", "split", "label", "algorithm", "rate", "score", "ws")


class Cover(NamedTuple):
    id: str
    source: str
    split: str
    pixels: np.ndarray


def cut_tiles(photograph: Path, rng: np.random.Generator) -> list[np.ndarray]:
    """Draw grey tiles that do not overlap, leaving out the blank ones."""
    with Image.open(photograph) as image:
        grey = np.asarray(image.convert("L"))
    corners = product(*(range(0, size - TILE_SIDE + 1, TILE_SIDE) for size in grey.shape))
    tiles = [grey[top : top + TILE_SIDE, left : left + TILE_SIDE] for top, left in corners]
    tiles = [tile for tile in tiles if tile.std() >= 2]
    return [tiles[i].copy() for i in rng.permutation(len(tiles))[:TILES_PER_PHOTOGRAPH]]


def read_covers(share: Path) -> Iterator[Cover]:
    """Deal each collection's photographs to the splits, so that all get a similar mix."""
    rng = np.random.default_rng(SEED)
    splits, numbers = cycle(SPLIT_CYCLE), count(1)
    for pattern, names in COLLECTIONS.items():
        for source in rng.permutation(names.split()).tolist():
            photograph = next(share.glob(pattern.format(source)), None)
            if photograph is None:
                raise SystemExit(f"{share / pattern.format(source)} is missing; see README.md.")
            split = next(splits)
            for tile in cut_tiles(photograph, rng):
                yield Cover(f"c{next(numbers)}", source, split, tile)


def embed(cover: Cover, algorithm: str, rate: float) -> np.ndarray:
    seed = zlib.crc32(f"{SEED} {cover.id} {algorithm} {rate}".encode())
    return ALGORITHMS[algorithm](cover.pixels, rate, seed=seed)


def spam_features(pixels: np.ndarray) -> np.ndarray:
    # The square root evens out the variance of common and rare co-occurrences.
    return np.sqrt(np.concatenate(list(sealwatch.spam.extract(pixels).values())))


def train_detector(covers: list[Cover]) -> Pipeline:
    """Fit on cover/stego pairs, choosing the penalty on held-out training photographs."""
    stegos = [embed(cover, name, TRAINING_RATE) for cover, name in zip(covers, cycle(ALGORITHMS))]
    features = [spam_features(pixels) for pixels in [cover.pixels for cover in covers] + stegos]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky", tol=1e-10)),
        {"logisticregression__C": [0.001, 0.01, 0.1, 1, 10]},
        scoring="roc_auc",
        cv=GroupKFold(5),
    )
    is_stego = np.repeat([False, True], len(covers))
    search.fit(np.array(features), is_stego, groups=[cover.source for cover in covers] * 2)
    return search.best_estimator_


def score_rows(covers: list[Cover], detector: Pipeline) -> Iterator[tuple[object, ...]]:
    def scores(pixels: np.ndarray) -> tuple[str, str]:
        logit = detector.decision_function([spam_features(pixels)])[0]
        return f"{logit:.4f}", f"{sealwatch.ws.attack(pixels):.5f}"

    numbers = count(1)
    for position, cover in enumerate(covers):
        origin = (cover.id, cover.source, cover.split)
        yield (cover.id, *origin, "cover", "", "", *scores(cover.pixels))
        # A fixed stride gives each photograph about the same weight in both classes.
        if position % COVERS_PER_EMBEDDED_COVER == 0:
            for algorithm, rate in product(ALGORITHMS, RATES):
                stego = embed(cover, algorithm, rate)
                yield (f"s{next(numbers)}", *origin, "stego", algorithm, rate, *scores(stego))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="folder that the Debian packages are unpacked in")
    parser.add_argument("output", type=Path, help="CSV file to write")
    arguments = parser.parse_args()

    covers = list(read_covers(arguments.root / "usr/share"))
    detector = train_detector([cover for cover in covers if cover.split == "train"])
    rows = list(score_rows([cover for cover in covers if cover.split != "train"], detector))
    with arguments.output.open("w", encoding="utf-8", newline="") as output:
        csv.writer(output, lineterminator="\n").writerows([COLUMNS, *rows])


if __name__ == "__main__":
    main()
