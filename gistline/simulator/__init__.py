"""An SMSC with handsets behind it, for trying Gistline or any other SMPP client.

`server` listens, with a `session` for each client. A submission passes `checks`, waits in the `centre` and reaches one
of the `handsets`. `behaviour` lists the dialects and faults that can be chosen.
"""
