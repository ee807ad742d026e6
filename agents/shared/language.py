"""Tells English from other languages by their commonest words, which needs no model and works on a few words."""

import re

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
# "Maria de la Cruz" and "in Las Vegas" are no sign of Spanish.
_NAME_PARTICLES = re.compile(r"\b(?i:(?:de|del|der|des|di|du|el|la|las|le|los) ){1,2}(?=[A-Z])")
_LAST_LATIN_LETTER = "\u024f"

_ENGLISH = frozenset(
    """
    about after again all and any anything are around ask asap at back be because been before bit but by bye call called
    calling calls can can't cancelled cheers come coming could day did didn't does don't down eight eighty evening
    extension fifty five for forty four friday from get give going good got had has have hello help here hey hi him his
    home how hundred i'd i'll i'm i've if into it it's its just know late leave let like love make maybe message might
    monday more morning much my need needs new next night nine ninety not now number of off office oh one only or other
    our out over phone please press ready really right ring running said saturday see seven seventy she should six sixty
    some soon sorry speak still sunday talk tell thank thanks that that's the their them then there there's these they
    thing think thirty this three thursday time today tomorrow tonight tuesday twenty two up urgent very waiting want
    wanted we we're wednesday week well were what when where which who why with work would yeah yes you you're your
    """.split()
)
_SHARED = frozenset("a am an as do go he her i in is me no ok okay on so to uh um us was will zero".split())
_FOREIGN = frozenset(
    " ".join(
        [
            # Spanish and Portuguese
            "hola gracias llámame llamame llama llamar llamo que por favor para una pero está estoy tengo cuando"
            " mañana buenos buenas días tardes usted número el los las del es tu mi te se y con muy aquí hoy adiós soy"
            " cinco cuatro ocho nueve siete seis tres cero urgente olá obrigado obrigada você não sou uma liga eu meu",
            # French and Italian
            "bonjour bonsoir salut merci c'est je suis vous nous est les des une pas pour avec moi rappelle rappelez"
            " demain et le la de du au à votre ciao sono grazie che il di è buongiorno chiamami richiamami domani ti",
            # German and Dutch
            "hallo ich und nicht ist das der ein eine bitte danke mich zurück ruf rufen sie wir hier morgen guten mit"
            " ik het een niet je mij bel terug bedankt voor dat",
            # Scandinavian, Finnish and the Baltic languages
            "jeg jag det och og är er ikke inte hej mig tack tak hei moi minä että kiitos soita täällä palun labas",
            # Slavic languages in Latin letters, Romanian, Hungarian and Turkish
            "cześć się nie jest proszę dzień dobry oddzwoń ahoj prosím jsem zavolej molim bună sunt și să rog"
            " szia vagyok hogy nem vissza merhaba lütfen bir beni",
        ]
    ).split()
)
_TELLING_LENGTH = 8
_LEAST_ENGLISH_SHARE = 0.15


def is_english(text: str) -> bool:
    """Whether a transcript is mostly English. With no evidence either way, as in a bare name and number, it is."""
    words = _WORD.findall(_NAME_PARTICLES.sub("", text.replace("’", "'")))
    letters = "".join(words)
    if 2 * sum(letter > _LAST_LATIN_LETTER for letter in letters) > len(letters):
        return False
    lowered = [word.lower() for word in words]
    english = sum(word in _ENGLISH for word in lowered)
    if sum(word in _FOREIGN for word in lowered) > english:
        return False
    # A language with no list here shows by its lack of English. Capitals are names, which belong to no language.
    ordinary = sum(word.islower() and word not in _SHARED for word in words)
    return ordinary < _TELLING_LENGTH or english >= _LEAST_ENGLISH_SHARE * ordinary
