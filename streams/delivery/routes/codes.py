"""The error codes that the operator has classed, for a provider that has codes of its own."""

import re

from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.message import Verdict


class ErrorCodes:
    def __init__(self, settings: DeliverySettings) -> None:
        lists = {
            Verdict.REJECTED: settings.message_error_codes,
            Verdict.BARRED: settings.account_error_codes,
            Verdict.UNSUBSCRIBED: settings.opt_out_codes,
        }
        self._verdicts = {
            _key(code): verdict for verdict, text in lists.items() for code in re.findall(r"[^\s,]+", text)
        }

    def verdict(self, *codes: int | str) -> Verdict | None:
        """That of the first of these that is listed."""
        return next(filter(None, (self._verdicts.get(_key(str(code))) for code in codes)), None)


def _key(code: str) -> str:
    """0x401, 0x00000401 and 1025 are one code."""
    code = code.lower()
    return str(int(code, 16)) if re.fullmatch("0x[0-9a-f]{1,8}", code) else code.lstrip("0") or code[:1]
