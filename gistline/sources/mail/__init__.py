"""Voicemail that comes as mail.

`gistline mail` checks a message with `parsing`, looks up its `context`, and leaves it in a folder with `drop`. In the
service, `source` starts `pickup`, which empties that folder. `erasure` deletes an erased subscriber's mail.
In mail that is not Asterisk's, `other_systems` finds the caller, with the help of `subject`.
"""
