"""Fits a notification into an SMS and writes its PDUs.

`wording` puts the text together, or the plain notice if there are no words. `choice` picks the caller's words that fit
and marks the doubtful ones with "(?)". `frame` adds "!", the spam label, the caller ID and the call-back numbers.
`naming` settles the caller's name. `alphabet` keeps the text in GSM's characters, and `pdu` encodes it.
"""
