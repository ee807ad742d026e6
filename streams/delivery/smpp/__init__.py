"""SMPP 3.4. Only `connection` does I/O; the rest is shared with the simulator.

`pdu` is the wire format, with `status` for its error codes, `text` for user data, `receipts` for delivery receipts
and `replies` for subscribers' own SMS. `account` reads an SMSC's URL.
"""
