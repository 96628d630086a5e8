"""Hull metrics, calibration and a training epoch."""

import numpy as np
import torch
from llreval.cllr import min_cllr
from llreval.pav_rocch import PAV, ROCCH
from torchmetrics import MetricCollection
from torchmetrics.classification import BinaryAUROC, BinaryEER

import lowfar
from benchmarks.timing import race


def our_hull(labels, scores):
    ranked = lowfar.Scores.from_labels(labels, scores)
    return lowfar.eer(ranked, method="hull"), lowfar.min_cllr(ranked)


def their_hull(labels, scores):
    fit = PAV(scores, labels)
    return ROCCH(fit).EER(), min_cllr(fit)


def our_epoch(batches):
    epoch = lowfar.Accumulator()
    for labels, scores in batches:
        epoch.update(labels, scores)
    ranked = epoch.scores()
    return lowfar.auc(ranked), lowfar.eer(ranked)


def their_epoch(batches):
    # In a collection, the two metrics share one copy of the state.
    epoch = MetricCollection([BinaryAUROC(), BinaryEER()])
    for labels, scores in batches:
        epoch.update(scores, labels)
    return epoch.compute()


def race_on(balance, labels, scores):
    race(
        f"Hull EER and minCllr of 10^6 trials, {balance}",
        lambda: our_hull(labels, scores),
        {"llreval": lambda: their_hull(labels, scores)},
        target=5,
    )


def main():
    random = np.random.default_rng(0)
    for balance, share in (("1% positives", 0.01), ("balanced", 0.5)):
        labels = (random.random(10**6) < share).astype(np.int64)
        scores = random.normal(size=len(labels)) + 2 * labels
        race_on(balance, labels, scores)
    tensors = torch.tensor(labels), torch.tensor(scores, dtype=torch.float32).sigmoid()
    batches = list(zip(*(tensor.split(256) for tensor in tensors), strict=True))
    race(
        "An epoch of 10^6 scores in batches of 256, then AUC and EER",
        lambda: our_epoch(batches),
        {"torchmetrics": lambda: their_epoch(batches)},
        target=3,
        rounds=3,
    )


if __name__ == "__main__":
    main()
