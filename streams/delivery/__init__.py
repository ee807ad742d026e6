"""Takes a finished SMS from its topic to the subscriber's handset.

`stage` records it, asks the subscriber's `policy` whether and when it may go, and puts it in the `outbox`. `sender`
takes parts from there and hands them to one of the `routes`, which `router` chooses by each one's `pace` and `health`.
`smpp` is the protocol that SMSCs speak. A mail, in the `wording` made for it, and a webhook call go the same way.
"""
