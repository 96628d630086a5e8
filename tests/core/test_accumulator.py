import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowfar
from lowfar import Accumulator, Scores
from tests.refusal import refused

LABELS = np.array([0, 0, 1, 0, 1, 1, 0, 1, 1, 0, 0, 1])
LOGITS = np.array([5.375, 0.5, 6.5, 5.25, 0.75, 6.625, 5.125, 7.125, 5.25, 7.5, 0.25, 96])
AUC = 26.5 / 36


@given(st.integers(1, 12))
def test_batch_size_changes_nothing(size):
    columns = {"weights": np.arange(12) % 3 + 0.5, "clusters": np.arange(12) % 5}
    halves = Accumulator(), Accumulator()
    for number, start in enumerate(range(0, 12, size)):
        rows = slice(start, start + size)
        batch = {name: column[rows] for name, column in columns.items()}
        halves[number % 2].update(LABELS[rows], LOGITS[rows], **batch)
    merged = halves[0].merge(pickle.loads(pickle.dumps(halves[1])))
    expected = lowfar.estimate(Scores.from_labels(LABELS, LOGITS, **columns), "auc")
    assert len(merged) == 12
    assert lowfar.estimate(merged.scores(), "auc") == expected


def test_a_reused_buffer_and_squeezed_batches():
    epoch, buffer = Accumulator(), np.zeros(())
    for label, logit in zip(LABELS, LOGITS, strict=True):
        buffer[...] = logit
        epoch.update(label, buffer)
    assert lowfar.auc(epoch.scores()) == AUC
    epoch.reset()
    with refused("accumulator_empty"):
        epoch.scores()


def test_mismatched_batches():
    epoch = Accumulator()
    epoch.update([1], [0.5])
    with refused("batches_differ"):
        epoch.update([1], [0.5], weights=[2])
    with refused("lengths_differ"):
        epoch.update([1, 0], [0.5])
    with refused("accumulators_differ"):
        epoch.merge(Accumulator(higher_means="negative"))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_tensors(device, dtype):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    labels = torch.tensor(LABELS, device=device)
    logits = torch.tensor(LOGITS, dtype=getattr(torch, dtype), device=device, requires_grad=True)
    assert lowfar.auc(Scores.from_labels(labels, (logits * 1)[:, None], clusters=labels)) == AUC
    assert lowfar.auc(Scores.from_labels(list(labels), list(logits))) == AUC
    epoch = Accumulator()
    for batch in zip(labels.float().split(5), logits[:, None].split(5), strict=True):
        epoch.update(*batch)
    assert epoch.scores().at(logits[2]) == lowfar.Confusion(tp=4, fp=1, fn=2, tn=5)


@pytest.mark.filterwarnings("ignore:.*(prototype|nested):UserWarning")
def test_unusual_tensors_are_read_or_refused():
    torch = pytest.importorskip("torch")
    logits, is_there = torch.tensor(LOGITS), torch.ones(12, dtype=torch.bool)
    for whole in (torch.masked.masked_tensor(logits, is_there), logits.to_sparse()):
        assert lowfar.auc(Scores.from_labels(LABELS, whole)) == AUC
    with refused("masked_values") as found:
        Scores.from_labels(LABELS, torch.masked.masked_tensor(logits, logits < 7.2))
    assert found.value.values["rows"].values == {"count": 2, "index": 9}
    with refused("unreadable_tensor"):
        Scores.from_labels(LABELS, logits.to("meta"))


@pytest.mark.parametrize("ids", [np.arange(12), np.array([f"{at}.png" for at in range(12)])])
@pytest.mark.parametrize("processes", [5, 7])
def test_trials_that_a_distributed_sampler_repeats_count_once(ids, processes):
    padded = np.arange(-(-12 // processes) * processes) % 12
    epoch = Accumulator()
    for rank in range(processes):
        rows, own = padded[rank::processes], Accumulator()
        own.update(LABELS[rows], LOGITS[rows], ids=ids[rows])
        epoch.merge(own)
    assert len(epoch) == 12
    assert lowfar.auc(epoch.scores()) == AUC


def test_places_in_a_batch_are_no_ids():
    epoch = Accumulator()
    for rows in np.arange(12).reshape(3, 4):
        epoch.update(LABELS[rows], LOGITS[rows], ids=range(4))
    with refused("ids_of_several_trials"):
        epoch.scores()


def test_the_length_follows_each_batch_without_joining_them(monkeypatch):
    epoch = Accumulator()
    monkeypatch.delattr(np, "concatenate")
    for first in range(5):
        epoch.update([0, 0, 0], [0.1, 0.2, 0.3], ids=range(first, first + 3))
        assert len(epoch) == len(epoch) == first + 3
    epoch.reset()
    epoch.update([0], [0.1], ids=[9])
    assert len(epoch) == 1
