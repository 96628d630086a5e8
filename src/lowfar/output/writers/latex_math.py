"""Greek letters and mathematical signs, as the commands that LaTeX has without any package."""

import re
import unicodedata

_LETTERS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
#: The other Greek letters have no command, as they look like Latin ones.
_LOOK_ALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_SIGNS = (
    "≤ leq ≥ geq ⩽ leq ⩾ geq ≪ ll ≫ gg ≈ approx ∼ sim ≃ simeq ≅ cong ≡ equiv ∝ propto "
    "× times ÷ div ± pm ∓ mp ⋅ cdot ∗ ast ∘ circ ∙ bullet ⋆ star ⊕ oplus ⊗ otimes ⊙ odot "
    "∞ infty ∂ partial ∇ nabla ∆ Delta √ surd ∑ sum ∏ prod ∫ int ℓ ell ′ prime ς varsigma "
    "∈ in ⊂ subset ⊃ supset ⊆ subseteq ⊇ supseteq ∪ cup ∩ cap ∅ emptyset ∖ setminus "
    "∀ forall ∃ exists ¬ neg ∧ wedge ∨ vee ⊥ perp ⊤ top ∥ parallel ∣ mid ⟨ langle ⟩ rangle "
    "→ rightarrow ← leftarrow ↔ leftrightarrow ↑ uparrow ↓ downarrow ⇒ Rightarrow ⇔ Leftrightarrow"
)
_COMMANDS = {sign: "\\" + name for sign, name in re.findall(r"(\S) (\w+)", _SIGNS)}
_COMMANDS |= {"−": "-", "=": "=", "<": "<", ">": ">"}
#: The marks that Unicode splits from a letter or a sign, as in ≠.
_MARKS = {"\u0301": r"\acute{%s}", "\u0308": r"\ddot{%s}", "\u0338": r"\not%s"}


def math_command(character: str) -> str | None:
    """What sets this character in a formula, if anything does."""
    base, *marks = list(unicodedata.normalize("NFD", character))
    command = _COMMANDS.get(base) or _greek(base)
    if command is None or not set(marks) <= set(_MARKS):
        return None
    for mark in marks:
        command = _MARKS[mark] % command
    return command


def _greek(letter: str) -> str | None:
    if letter in _LOOK_ALIKES:
        return rf"\mathrm{{{_LOOK_ALIKES[letter]}}}"
    if letter not in _LETTERS:
        return None
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return "\\" + (name.lower() if letter.islower() else name.capitalize())
