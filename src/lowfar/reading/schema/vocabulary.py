"""What the field calls its columns, and the role that each name stands for."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from lowfar.core.classes import KNOWN_PAIRS, known_pair, label_key

_NAMES = {
    "label": "label labels ytrue ytest truth groundtruth gt truelabel trueclass actual targettype "
    "cmlabel asvlabel istarget isstego isbonafide isgenuine iswatermarked ispositive "
    "标签 真实标签 真值 真实类别",
    # These name a label only when the column looks like one.
    "class": "class target targets y key type 类别 类型 真实 实际",
    "score": "score scores yscore llr logit logits prob probs proba probability yprob similarity "
    "cosine distance zscore pvalue fusionmean 得分 分数 评分 分值 概率 相似度",
    "prediction": "prediction predictions pred preds ypred yhat predicted predictedlabel predlabel "
    "decision verdict abovestegothreshold 预测 预测值 预测标签 预测结果 判定",
    "id": "id ids fileid imageid sampleid trialid uid utt uttid utterance utteranceid trial "
    "编号 样本编号",
    "path": "path filepath imagepath file filename fname image img name sample wav testlabel "
    "probekey 文件 文件名 路径 文件路径 图片 图像 样本",
    "index": "index idx row no unnamed0 序号",
    "enrol": "enrol enroll enrolid enrollid enrolment enrollment modelid utt1 file1 path1 注册",
    "test": "test testid segmentid probe probeid utt2 file2 path2 测试",
    "side": "side",
    "claimed": "claimed biorefsubjectid",
    "real": "real probesubjectid",
    "enrol_speaker": "enrolspeaker enrollspeaker enrolspk enrollspk speaker1 spk1",
    "test_speaker": "testspeaker testspk speaker2 spk2",
    "source": "source sourceid 来源",
    "speaker": "speaker speakerid spk spkid claimedid 说话人",
    "subject": "subject subjectid",
    "cover_id": "coverid 载体编号",
    "algorithm": "algorithm algo alg 算法 隐写算法 嵌入算法",
    "rate": "rate ratebpp embeddingrate embedrate payload bpp bpnzac 嵌入率",
    "carrier": "carrier carriertype modality mediatype 载体 载体类型",
    "attack": "attack attacktype attackid probeattacktype 攻击 攻击类型",
    "split": "split datasplit 划分",
    "remark": "remark remarks note notes comment comments 备注",
    "weight": "weight weights sampleweight 权重",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_CLASS_WORDS = ({"positive", "negative"}, {"positives", "negatives"})
_SCORE_WORD = re.compile(
    r"score(?!.?id)|(?<![a-z])(llr|logit|prob(a|ability)?)s?(?![a-z])|得分|分数"
)
_DECISION_WORD = re.compile("pred|verdict|decision|guess|flagged|预测|判定|判决")
_VERDICT_WORD = re.compile(
    "detect|result|output|accept|reject|alarm|alert|above|below|exceed|thresh|correct"
    "|判|结果|检测|警|接受|拒绝|通过|阈值|正确"
)
_TRUTH_WORD = re.compile("true(?!pos|neg)|truth|^gt$|^ytest$|actual|gold|targettype|真|实际")
_THRESHOLD_WORD = re.compile("thresh|cutoff|阈值|门限")
_MEASURE_WORD = re.compile(
    r"(?<![a-z])((run)?time|seconds?|secs?|ms|latency|duration|elapsed|loss|epoch|size|psnr|ssim"
    r"|rate|payload|quality|difficulty|snr|mos|age)(?![a-z])"
    r"|耗时|用时|时间|时长|损失|大小|嵌入|负载|质量|难度"
)
#: Columns that may stand beside a column of scores for each class.
_BESIDE_CLASSES = (
    "id",
    "path",
    "index",
    "source",
    "cover_id",
    "algorithm",
    "rate",
    "split",
    "remark",
)

#: The conditions that results are broken down by without being asked.
CONDITIONS = ("algorithm", "rate", "carrier", "attack", "cover_id")
#: Conditions that one class lacks: a cover has no algorithm, bona fide speech no attack.
ONE_SIDED = ("algorithm", "rate", "attack")
SOURCES = ("source", "speaker", "subject", "cover_id")
SIDE_SPEAKERS = ("enrol_speaker", "test_speaker")
SPEAKER_PAIRS = (SIDE_SPEAKERS, ("claimed", "real"))

#: As --positive or --negative: every label but the other class's.
REST = "rest"
BINARY_LABELS = frozenset({"1", "0", "-1"})
LABEL_WORDS = (
    frozenset(label for pair in KNOWN_PAIRS for label in (pair.positive, pair.negative))
    - BINARY_LABELS
)


@lru_cache(maxsize=1 << 12)
def name_key(name: str) -> str:
    """The form in which column names are compared: ``Cover ID`` is ``coverid``."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1 << 12)
def role_of(name: str) -> str | None:
    """The role that a column's name gives it. A unit in brackets is ignored."""
    role = _ROLES.get(name_key(name)) or _ROLES.get(name_key(re.split(r"[(（\[]", name)[0]))
    if role is None and _SCORE_WORD.search(name.casefold()) and len(name.split()) <= 3:
        return None if names_a_threshold(name) else "score"
    return role


def class_columns(header: Sequence[str]) -> list[int]:
    """The two positions, if a header gives each class a column, as ``file,cover,stego`` does."""
    if len(header) > len(_BESIDE_CLASSES) + 2:
        return []
    found = [i for i, name in enumerate(header) if name and role_of(name) not in _BESIDE_CLASSES]
    keys = {label_key(header[i]) for i in found}
    is_pair = keys <= LABEL_WORDS and known_pair(keys) is not None
    return found if len(found) == len(keys) == 2 and (is_pair or keys in _CLASS_WORDS) else []


def names_classes(header: Sequence[str]) -> bool:
    return bool(class_columns(header))


def names_the_truth(name: str) -> bool:
    """Whether a name rules out a verdict, as ``y_true`` does and ``label`` does not."""
    return bool(_TRUTH_WORD.search(name_key(name)))


def names_a_threshold(name: str) -> bool:
    return bool(_THRESHOLD_WORD.search(name.casefold()))


def names_a_measure(name: str) -> bool:
    """Whether a column seems to hold a time, a quality or a setting, which is seldom the score."""
    return bool(_MEASURE_WORD.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).casefold()))


def names_the_score(name: str) -> bool:
    """Whether a name leaves no doubt, as ``score`` does and ``quality_score`` does not."""
    return name_key(name) in _ROLES and name_key(name) not in ("distance", "similarity")


def names_a_decision(name: str) -> bool:
    return role_of(name) == "prediction" or bool(_DECISION_WORD.search(name.casefold()))


def names_a_verdict(name: str) -> bool:
    """Whether a column seems to follow from a detector's decision, and so is not the truth."""
    return names_a_decision(name) or bool(_VERDICT_WORD.search(name.casefold()))
