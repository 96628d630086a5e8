"""The words of speaker and biometric verification, where a flagged trial is an accepted one."""

from lowfar.wording.reader import current_reader

ACCEPTING_FIELDS = ("verification", "antispoofing", "identification")

_ACCEPTING = {
    "FPR": "FAR",
    "FNR": "FRR",
    "TPR": "TAR",
    "detection rate": "true accept rate",
    "false-alarm rate": "false accept rate",
    "false alarms": "false accepts",
    "false alarm": "false accept",
    "alarms that are real": "accepts that are right",
    "alarms are real": "accepts are right",
    "misses": "false rejects",
    "missed": "rejected",
    "miss": "false reject",
    "detections": "true accepts",
    "detects": "accepts",
    "reviews": "accepts",
    "detected (TP)": "accepted (TP)",
    "missed (FN)": "rejected (FN)",
    "passed (TN)": "rejected (TN)",
    "not flagged": "rejected",
    "flagged": "accepted",
    "flagging": "accepting",
    "flags": "accepts",
    "flag": "accept",
    "虚警率（FPR）": "错误接受率（FAR）",
    "检测率（TPR）": "正确接受率（TAR）",
    "虚警率": "FAR",
    "漏检率": "FRR",
    "检测率": "TAR",
    "虚警": "错误接受",
    "漏检": "错误拒绝",
    "检出": "正确接受",
    "正确放行": "正确拒绝",
    "告警属实": "接受正确",
    "全部不告警": "全部拒绝",
    "未告警": "拒绝",
    "告警": "接受",
    "复核": "接受",
}
#: Where each trial is a probe's search of a gallery.
_IDENTIFYING = _ACCEPTING | {
    "FPR": "FPIR",
    "FNR": "FNIR",
    "TPR": "TPIR",
    "detection rate": "identification rate",
    "false-alarm rate": "FPIR",
    "false alarms": "false matches",
    "false alarm": "false match",
    "虚警率（FPR）": "错误识别率（FPIR）",
    "检测率（TPR）": "正确识别率（TPIR）",
    "虚警率": "FPIR",
    "漏检率": "FNIR",
    "检测率": "TPIR",
    "虚警": "错误识别",
}


def term(word: str) -> str:
    """The reader's own word for a detector's. A message marks one as ``{@word}``."""
    reader = current_reader()
    if reader.field not in ACCEPTING_FIELDS:
        return word
    own = _IDENTIFYING if reader.field == "identification" else _ACCEPTING
    if word in own:
        return own[word]
    inside_sentence = own[word[0].lower() + word[1:]]
    return inside_sentence[0].upper() + inside_sentence[1:]
