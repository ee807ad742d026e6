"""The letters of each language that the transducer knows. It cannot be told a language, only denied pieces."""

from string import ascii_lowercase

import numpy as np

from agents.decoding.parakeet.pieces import Pieces
from agents.shared.signals import Floats

_BEYOND_ASCII = {
    "cs": "áčďéěíňóřšťúůýž", "da": "æøåé", "de": "äöüß", "en": "", "es": "áéíñóúü", "et": "äöõüšž", "fi": "äöåšž",
    "fr": "àâæçéèêëîïôœùûüÿ", "hr": "čćđšž", "hu": "áéíóöőúüű", "it": "àèéìíîòóùú", "lt": "ąčęėįšųūž",
    "lv": "āčēģīķļņšūž", "mt": "àèìòùċġħż", "nl": "áéèëíïóöúü", "pl": "ąćęłńóśźż", "pt": "áàâãçéêíóôõú",
    "ro": "ăâîșțşţ", "sk": "áäčďéíĺľňóôŕšťúýž", "sl": "čšž", "sv": "åäöé",
}  # fmt: skip
_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщьюя"
_ALPHABETS = {language: frozenset(ascii_lowercase + more) for language, more in _BEYOND_ASCII.items()} | {
    "bg": frozenset(_CYRILLIC + "ъѝ"),
    "ru": frozenset(_CYRILLIC + "ёъыэ"),
    "uk": frozenset(_CYRILLIC + "ґєії"),
    "el": frozenset("αβγδεζηθικλμνξοπρσςτυφχψωάέήίόύώϊϋΐΰ"),
}


def is_foreign(text: str, language: str) -> bool:
    """Whether the text has a letter that the language lacks. To a language that the model lacks, none is foreign."""
    letters = _ALPHABETS.get(language)
    return letters is not None and any(char.isalpha() and char not in letters for char in text.lower())


def foreign_penalties(pieces: Pieces, language: str) -> Floats:
    """For each token and the blank: infinity if it is foreign, else 0."""
    return np.array([np.inf if is_foreign(text, language) else 0 for text in [*pieces.texts, ""]], np.float32)
