"""The names that come with a caller ID. Where a network has none, it sends a label or the number's town instead."""

import re

from agents.shared import gsm
from schemas.voicemail import Voicemail

_LABEL_WORDS = frozenset(
    """wireless cell cellular mobile voip phone pay payphone call caller name number id no not unknown unavailable
    available anonymous private restricted withheld blocked out of area toll free tollfree service international
    overseas external outside incoming spam scam fraud risk likely potential suspected possible telemarketer robocall
    united states usa canada""".split()
)
_STATE_CODES = "|".join(
    """AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK OR
    PA PR RI SC SD TN TX UT VT VA WA WV WI WY AB BC MB NB NL NS ON PE QC PQ SK""".split()
)
_STATES = (
    "ALABAMA|ALASKA|ARIZONA|ARKANSAS|CALIFORNIA|COLORADO|CONNECTICUT|DELAWARE|FLORIDA|GEORGIA|HAWAII|IDAHO|ILLINOIS|"
    "INDIANA|IOWA|KANSAS|KENTUCKY|LOUISIANA|MAINE|MARYLAND|MASSACHUSETTS|MICHIGAN|MINNESOTA|MISSISSIPPI|MISSOURI|"
    "MONTANA|NEBRASKA|NEVADA|NEW HAMPSHIRE|NEW JERSEY|NEW MEXICO|NEW YORK|(NORTH|SOUTH) (CAROLINA|DAKOTA)|OHIO|"
    "OKLAHOMA|OREGON|PENNSYLVANIA|RHODE ISLAND|TENNESSEE|TEXAS|UTAH|VERMONT|(WEST )?VIRGINIA|WASHINGTON|"
    "WISCONSIN|WYOMING"
)
# Only in capitals, as a PBX's own names are in mixed case: "Georgia", "Yo-Yo Ma".
_PLACE = re.compile(rf"[^\d]*[ ,]({_STATE_CODES})|{_STATES}|(?i:({_STATES}) call)")
_VERIFIED = re.compile(r"^\[V\]")  # Some carriers' mark for a number that STIR/SHAKEN vouches for.


def contact_name(voicemail: Voicemail) -> str:
    """Intake names no withheld caller, but an outside producer might."""
    return "" if voicemail.withheld else _tidied(voicemail.contact)


def network_name(voicemail: Voicemail) -> str:
    """Empty if it is withheld, a number, a label such as "WIRELESS CALLER" or a place such as "CHICAGO IL"."""
    name = _tidied(_VERIFIED.sub("", voicemail.caller_name or ""))
    is_label = _LABEL_WORDS.issuperset(re.findall(r"[^\W\d_]{2,}", name.lower()))
    if voicemail.withheld or is_label or _PLACE.fullmatch(name):
        return ""
    return name.title() if name.isupper() and len(name) > 4 else name


def _tidied(name: str) -> str:
    """A "!" at its start would pass for the mark of high priority."""
    return " ".join(gsm.simplify(name).split()).strip("!\"' ")
