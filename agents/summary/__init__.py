"""Finds a transcript's facts and ranks its words and phrases. The tagger has decided what the words mean.

`reading` turns tagged words into `tokens`: `dictation`, `amendments` and `callback` read phone numbers, `values` writes
times and amounts, and `slips` strikes out what was taken back. `agent` adds the `caller`, the `cuts` and the worths.
`weights` and `abbreviations` are the first paper's method, and `foreign` is what can be done in other languages.
"""
