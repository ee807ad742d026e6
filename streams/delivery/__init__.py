"""Takes a finished SMS from its topic to the subscriber's handset.

`stage` records it, asks the subscriber's `policy` whether and when it may go, and puts it in the `outbox`. `sender`
takes parts from there, as fast as `pace` allows, and hands them to one of the `routes`. `smpp` is the protocol that
SMSCs speak.
"""
