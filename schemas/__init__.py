"""Topic records, settings and subscriber profiles. Imports nothing else of Gistline's.

A `record` carries its `voicemail`'s envelope, with the subscriber's `profile`. In the order of the flow, the records
are in `audio`, `speech`, `summary`, `notification` and `sms`; a failure is a `dead_letter`. `state` is how far a
voicemail has got. `addresses` and `errors` serve every layer.
"""
