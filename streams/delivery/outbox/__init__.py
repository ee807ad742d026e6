"""The queue of SMS parts, mails and webhook calls in the ledger.

Start at `message`, the state machine; `batch` loads and saves its rows, and `standing` sums them up for the voicemail.
Messages come in through `queue` and `webhooks`, unless `floods` withholds them, and can be taken back by `recall`. A
sender's one transaction is `exchange`, in which `matching` finds the part that a receipt is about, and `leasing`
chooses what leaves next. `keywords` acts on subscribers' replies. `reports` only reads.
"""
