"""SMPP 3.4. Only `connection` does I/O; the rest is shared with the simulator.

`pdu` is the wire format, with `status` for its error codes, `text` for user data and `receipts` for delivery receipts.
`account` reads an SMSC's URL.
"""
