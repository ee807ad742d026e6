"""Command statuses (SMPP 3.4, 5.1.3)."""

from enum import IntEnum


class Status(IntEnum):
    """The ones that Gistline gives or explains. An SMSC may send any other number."""

    OK = 0x00
    INVALID_MESSAGE_LENGTH = 0x01
    INVALID_COMMAND_LENGTH = 0x02
    INVALID_COMMAND = 0x03
    NOT_BOUND = 0x04
    ALREADY_BOUND = 0x05
    INVALID_PRIORITY = 0x06
    INVALID_REGISTERED_DELIVERY = 0x07
    SYSTEM_ERROR = 0x08
    INVALID_SOURCE = 0x0A
    INVALID_DESTINATION = 0x0B
    INVALID_MESSAGE_ID = 0x0C
    BIND_FAILED = 0x0D
    INVALID_PASSWORD = 0x0E
    INVALID_SYSTEM_ID = 0x0F
    QUEUE_FULL = 0x14
    INVALID_SERVICE_TYPE = 0x15
    INVALID_ESM_CLASS = 0x43
    SUBMIT_FAILED = 0x45
    INVALID_SOURCE_TON = 0x48
    INVALID_SOURCE_NPI = 0x49
    INVALID_DESTINATION_TON = 0x50
    INVALID_DESTINATION_NPI = 0x51
    INVALID_SYSTEM_TYPE = 0x53
    INVALID_REPLACE_FLAG = 0x54
    THROTTLED = 0x58
    INVALID_SCHEDULE = 0x61
    INVALID_VALIDITY = 0x62
    TEMPORARY_ERROR = 0x64
    INVALID_OPTIONS = 0xC0
    INVALID_OPTION_VALUE = 0xC4


TEMPORARY = frozenset({Status.THROTTLED, Status.QUEUE_FULL, Status.SYSTEM_ERROR, Status.TEMPORARY_ERROR})
"""The same message may be taken later."""
ABOUT_THE_MESSAGE = frozenset(
    {
        Status.INVALID_MESSAGE_LENGTH,
        Status.INVALID_DESTINATION,
        Status.INVALID_DESTINATION_TON,
        Status.INVALID_DESTINATION_NPI,
    }
)
"""No later try can mend these. Any other status may be about the account, or about a field that all messages share."""
ABOUT_THE_ACCOUNT = frozenset({Status.INVALID_SOURCE, Status.INVALID_SOURCE_TON, Status.INVALID_SOURCE_NPI})


def describe(status: int) -> str:
    """Such as "invalid password (0x0E)"."""
    try:
        return f"{Status(status).name.lower().replace('_', ' ')} (0x{status:02X})"
    except ValueError:
        return f"status 0x{status:02X}"


class ProtocolError(Exception):
    """The peer broke the protocol. `status` is the answer that it is due."""

    def __init__(self, status: Status) -> None:
        super().__init__(describe(status))
        self.status = status
