"""Moves records between agents, and keeps the promises about delivery.

A voicemail enters through `admission`, is carried from stage to stage by `runtime`, and leaves through `delivery`. All
three record in the `ledger` what must survive a crash.
"""
