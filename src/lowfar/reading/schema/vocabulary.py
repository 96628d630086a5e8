"""What the field calls its columns. A name that is missing here costs a question, and no more."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from lowfar.core.direction import names_p_values
from lowfar.reading.formats.cells import name_key

_TRUTH = "true truth groundtruth gt gold actual expected observed ytrue ytest 真实 实际 真值 期望"
#: Other words for a decision do not say that it is the detector's.
_PREDICTED = "prediction predictions pred preds predict predicted ypred yhat predlabel 预测 予測"
_NAMES = {
    "label": f"label labels {_TRUTH} truelabel trueclass gtlabel labelids targettype istarget "
    "isstego isbonafide isgenuine iswatermarked ispositive 标签 ラベル",
    # These name the label only over cells that can be labels.
    "class": "class target targets y 类别",
    "score": "score scores yscore yprob llr logit logits prob probs proba probability "
    "probabilities similarity cosine distance zscore pvalue fusionmean fusionmeanfast "
    "得分 分数 评分 分值 概率 相似度 スコア",
    # Over decimals, these name a score.
    "prediction": f"{_PREDICTED} predictedlabel decision verdict guess detected flagged accepted "
    "rejected alarm alert result output abovethreshold abovestegothreshold "
    "判定 判决 结果 输出 告警 报警 検出",
    # Whether a decision was right.
    "outcome": "correct incorrect wrong error misclassified tp fp tn fn truepositive truenegative "
    "正确 错误",
    "measure": "time runtime seconds secs sec ms latency duration elapsed loss size length width "
    "height psnr ssim age threshold thresh cutoff 耗时 用时 时间 时长 损失 大小 阈值 门限",
    "id": "id ids uid utt utterance trial 编号",
    "path": "path filepath file filename fname image img sample wav probekey "
    "文件 路径 图片 图像 样本",
    "index": "index idx row no unnamed0 序号",
    "enrol": "enrol enroll enrolid enrollid enrolment enrollment modelid gallery galleryid 注册",
    "test": "test testid segmentid probe probeid query queryid 测试",
    "side": "side",
    "claimed": "claimed biorefsubjectid",
    "real": "real probesubjectid",
    "speaker": "speaker spk spkr talker claimedid sprecher locuteur locutor hablante "
    "说话人 发音人 录音人 话者 話者",
    "source": "source subject subj person patient participant identity author writer user "
    "photographer 来源 姓名 被験者 受试者 被试 患者 作者 用户",
    "cover_id": "coverid 载体编号",
    "algorithm": "algorithm algo alg 算法 隐写算法 嵌入算法",
    "rate": "rate ratebpp embeddingrate embedrate payload bpp bpnzac 嵌入率",
    "carrier": "carrier modality mediatype 载体",
    "attack": "attack attackid probeattacktype pai paispecies spooftype 攻击",
    "condition": "condition device codec language lang gender sex domain compression quality qf "
    "noise snr channel distortion augmentation generator vocoder "
    "条件 设备 编码 语言 语种 性别 领域 压缩 质量因子 噪声 信噪比 信道",
    "system": "system detector classifier clf checkpoint ckpt epoch epochs detektor klassifikator "
    "epoche époque época эпоха システム エポック 系统 检测器 分类器 轮次 轮数",
    # A model may also have made the trials, so it is a system only over the same ids.
    "model": "model modell modèle modelo modello модель モデル 모델 模型",
    "run": "run seed randomstate repeat repetition replicate lauf graine semilla シード "
    "种子 运行 重复",
    "fold": "fold cvfold kfold 折",
    "split": "split datasplit 划分 分割",
    # These may also name any part of the data, so they are a split only if they say train or test.
    "subset": "subset set testset partition dataset phase usage 数据集 子集 用途",
    "count": "count counts cnt n freq frequency occurrences proportion 个数 数量 频数 次数",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
#: The names that show a row to be a header, by their ``name_key``. Others may well be cells.
KNOWN_NAMES = frozenset(_ROLES).difference(_NAMES["outcome"].split(), ["true"])

#: The conditions that results are broken down by without being asked.
BREAKDOWNS = ("algorithm", "rate", "carrier", "attack")
CONDITIONS = (*BREAKDOWNS, "condition")
#: Conditions that one class lacks: a cover has no algorithm, bona fide speech no attack.
ONE_SIDED = ("algorithm", "rate", "attack")
#: Columns whose values may each list the same trials.
AXES = ("system", "model", "run", "fold")
SOURCES = ("speaker", "source", "cover_id")
SIDE_SPEAKERS = ("enrol_speaker", "test_speaker")
SPEAKER_PAIRS = (SIDE_SPEAKERS, ("claimed", "real"))
#: Another value in one of these makes another trial, even under the same id.
OF_TRIALS = (*CONDITIONS, *SOURCES, *SIDE_SPEAKERS, "split")
#: A column with one of these roles is open, unless it has been put to some use.
OPEN = (None, "model", "subset", "index", "id", "path", "count")

RUN_IN_NAME = rf"(?i)(?:{'|'.join(_NAMES['run'].split())}|fold|split)[-_= ]?\d+"

_NUMBERING = ("id", "idx", "index", "no", "nr", "num", "number", "code", "编号")
#: Last words that leave a name's meaning as it is: ``label_value``, ``speaker_name``.
_ENDINGS = (*_NUMBERING, "name", "value", "label", "type", "version", "名称", "名", "值", "类型")
#: First words that do so.
_BEGINNINGS = ("y", "random", "cv", "training", "positive", "pos", "raw", "随机", "训练", "检测")
_SIDE_MARKS = {"1": "enrol", "a": "enrol", "2": "test", "b": "test"}

_SIDE_WORDS = {
    "train": "train training trn entraînement entrenamiento treino 训练 訓練 学習",
    "validation": "validation val valid dev devel development calibration validierung validación "
    "验证 开发 検証",
    "test": "test testing tst eval evaluation holdout heldout prueba teste 测试 測試 テスト",
    # ASVspoof 2021 reports on its eval subset alone.
    "unreported": "progress hidden",
}
_SIDES = {word: side for side, words in _SIDE_WORDS.items() for word in words.split()}
_FLAG = re.compile(
    "(?:is|ist|isin|in|for|seenin|used(?:for|in)?|是否(?:为|用于)?)?"
    "(.+?)(?:set|data|sample|集)?(?:flag|mask)?"
)
_SUMMARY = re.compile(
    "total|overall|count|sum|mean|average|avg|median|std|sd"
    "|合计|总计|总和|平均值?|均值|标准差|最[大小]值"
)
# Chinese and Japanese put no space between words, so the known ones are looked for inside.
_UNSPACED = [word for word in (*_ROLES, *_ENDINGS, *_BEGINNINGS, *_SIDES) if word >= "\u3040"]
_WORD = re.compile(
    "|".join([*sorted(_UNSPACED, key=len, reverse=True), r"[^\W\d_\u3040-\u9fff]+|\d+|[^\W_]"])
)


def words_of(name: str) -> list[str]:
    """In lower case, and without a unit in brackets."""
    name = re.split(r"(?<=.)[(\[]", unicodedata.normalize("NFKC", name))[0]
    return _WORD.findall(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).casefold())


@lru_cache(maxsize=1 << 12)
def role_of(name: str) -> str | None:
    """The role that the words of a column's name give it."""
    words = words_of(name)
    if role := _ROLES.get(name_key(name)) or _ROLES.get("".join(words)):
        return role
    if names_p_values(name):
        return "score"
    if flagged_side(name):
        return "subset" if len(words) == 1 else "split"
    stem = _stem(words)
    roles = [_ROLES.get(word) for word in stem]
    head = roles[-1] if roles else None
    if head == "measure":
        return head
    if "outcome" in roles and not {"label", "class"} & set(map(_ROLES.get, words)):
        return "outcome"
    # One word decides these: a predicted label is no label, and its probability no decision.
    if role := next((x for x in ("score", "prediction", "label") if x in roles), None):
        return role
    if len(stem) == 1 and head not in (None, "outcome"):
        is_numbered = words[-1] in _NUMBERING  # A device's id may well be a source.
        return {"path": "id", "condition": None}.get(head, head) if is_numbered else head
    last = _ROLES.get(words[-1]) if words else None
    if last == "path" and len(words) == 2:
        return "model" if "model" in roles else last
    if last in ("label", "condition", "model") or words[-1:] == ["seed"]:
        return last
    return "subset" if "split" in roles else None


def _stem(words: list[str]) -> list[str]:
    """Without the words before and after that leave the meaning as it is."""
    stem = list(words)
    while len(stem) > 1 and stem[-1] in _ENDINGS:
        stem.pop()
    while len(stem) > 1 and stem[0] in _BEGINNINGS:
        stem.pop(0)
    return stem


def roles_of(names: Collection[str]) -> dict[str, str | None]:
    """The roles of a table's columns. The sides of a trial are such only in pairs."""
    roles = {name: role_of(name) for name in names}
    sides = {name: _side_named(name) or role for name, role in roles.items()}
    if any(name_key(name) in ("probe", "probeid") for name in names):  # Else it may be the truth.
        sides |= {name: "enrol" for name in names if name_key(name) in ("reference", "referenceid")}
    for pair in ("enrol", "test"), SIDE_SPEAKERS:
        if set(pair) <= set(sides.values()):
            roles |= {name: role for name, role in sides.items() if role in pair}
    if "claimed" in roles.values():  # bob calls an enrolment a model.
        return {name: "enrol" if role == "model" else role for name, role in roles.items()}
    if not {"enrol", "test"} <= set(roles.values()):
        roles |= {name: "model" for name in names if name_key(name) == "modelid"}
        roles |= {name: None for name, role in roles.items() if role == "enrol"}
    return roles


def _side_named(name: str) -> str | None:
    """``wav1`` is the enrolment, and ``test_spk`` the test's speaker."""
    roles = [_SIDE_MARKS.get(word) or _ROLES.get(word) for word in _stem(words_of(name))]
    sides = [role for role in roles if role in ("enrol", "test")]
    rest = [role for role in roles if role not in sides]
    if len(sides) != 1 or rest not in ([], ["speaker"], ["path"], ["id"]) or len(name) == 1:
        return None
    return f"{sides[0]}_speaker" if rest == ["speaker"] else sides[0]


def side_of(value: str) -> str | None:
    """What a split's value says: ``train-clean-100`` is train, and ``train+val`` nothing."""
    words = (re.sub("(set|data|集)$", "", word) for word in [name_key(value), *words_of(value)])
    sides = {_SIDES[word] for word in words if word in _SIDES}
    return sides.pop() if len(sides) == 1 else None


def folder_of(*sides: str) -> str:
    """A pattern for a path's folder that is named for one of these sides of a split."""
    words = " ".join(_SIDE_WORDS[side] for side in sides).split()
    return rf"(?i)(?:^|[/\\])(?:{'|'.join(words)})(?:_?set|_?data|集)?[/\\]"


def flagged_side(name: str) -> str | None:
    """The side of the rows that a flag such as ``is_train`` or ``in_test_set`` marks."""
    found = _FLAG.fullmatch(name_key(name))
    side = _SIDES.get(found[1]) if found and found[1] != "valid" else None
    return None if side == "unreported" else side


def names_an_id(name: str) -> bool:
    return "".join(words_of(name)[-1:]) in _NUMBERING


def names_a_summary(cell: str | None) -> bool:
    return bool(cell and (_SUMMARY.fullmatch(name_key(cell)) or cell.endswith((":", "："))))


def names_the_truth(name: str) -> bool:
    """Whether a name rules out a verdict, as ``y_true`` does and ``label`` does not."""
    return not {name_key(name), *words_of(name)}.isdisjoint(_TRUTH.split())


def names_the_label(name: str) -> bool:
    """Whether a name can hardly mean anything else, as ``Class`` and ``cluster_label`` can."""
    return names_the_truth(name) or _ROLES.get(name_key(name)) == "label"


def names_a_prediction(name: str) -> bool:
    return not {name_key(name), *words_of(name)}.isdisjoint(_PREDICTED.split())


def names_the_score(name: str) -> bool:
    """Whether every word is a score's, as in ``pred_prob`` and not in ``quality_score``."""
    roles = {_ROLES.get(word) for word in _stem(words_of(name))}
    return name_key(name) in _ROLES or roles <= {"score", "prediction", "model"}


def names_a_similarity(name: str) -> bool:
    return not {"similarity", "sim", "cosine", "cos", "相似度"}.isdisjoint(words_of(name))
