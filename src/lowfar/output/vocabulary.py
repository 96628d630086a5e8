"""The words of speaker and biometric verification, where a flagged trial is an accepted one."""

import re
from functools import cache

ACCEPTING_FIELDS = ("verification", "antispoofing")

# Where one term contains another, the longer comes first.
_TERMS = {
    "en": {
        "FPR": "FAR",
        "FNR": "FRR",
        "TPR": "TAR",
        "detection rate": "true accept rate",
        "false-alarm rate": "false accept rate",
        "false alarms": "false accepts",
        "false alarm": "false accept",
        "alarms that are real": "accepts that are right",
        "alarms are real": "accepts are right",
        "alarms is real": "accepts is right",
        "real alarms": "true accepts",
        "misses": "false rejects",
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
    },
    "zh": {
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
        "真实告警": "正确接受",
        "全部不告警": "全部拒绝",
        "未被告警": "被拒绝",
        "未告警": "拒绝",
        "告警": "接受",
        "复核": "接受",
    },
}
HAN = "[\u4e00-\u9fff]"
_UNSPACED = re.compile(f"(?<={HAN})(?=[FT][AR]R)|(?<=[FT][AR]R)(?={HAN})")


@cache
def in_accepting_words(template: str, code: str) -> str:
    """Reword a template before it is filled, so that users' own names are never touched."""
    terms = _TERMS[code]
    terms = terms | {_capital(old): _capital(new) for old, new in terms.items()}
    known = "|".join(map(re.escape, terms))
    pattern = rf"\{{[^}}]*\}}|(?<![A-Za-z])(?:{known})(?![A-Za-z])"
    reworded = re.sub(pattern, lambda found: terms.get(found[0], found[0]), template)
    return _UNSPACED.sub(" ", reworded)


def _capital(term: str) -> str:
    return term[0].upper() + term[1:]
