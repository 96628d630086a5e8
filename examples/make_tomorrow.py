"""Write tomorrow.csv: a day's scores without labels, drawn from the test rows of the example."""

import csv
import random
from pathlib import Path

HERE = Path(__file__).parent
SEED = 1
STEGOS = 11


def main() -> None:
    with (HERE / "stego_scores.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]
    draw = random.Random(SEED)
    day = [row for row in rows if row["label"] == "cover"]
    day += draw.sample([row for row in rows if row["label"] == "stego"], STEGOS)
    draw.shuffle(day)
    with (HERE / "tomorrow.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["file", "source", "score", "ws"])
        # New names, since the old ones begin with c or s and so give the label away.
        for number, row in enumerate(day, start=1):
            writer.writerow([f"upload_{number:04}.png", row["source"], row["score"], row["ws"]])


if __name__ == "__main__":
    main()
