"""Joins a voicemail's windows and gives each word its chance of being right.

`agent` collects the windows. Where they overlap, `overlap_merge` joins them; for the hybrid engine, whose later windows
revise the earlier ones, `revision` does. `calibration` turns an engine's evidence into probabilities,
and `names` does so for proper nouns.
"""
