"""Measures results against labelled voicemails: what `gistline evaluate` runs.

`outcomes` reads or makes the results, and `measures` scores them, with `words` for the word error rate. `experiments`
repeats that for the papers' two experiments. `tables` and `charts` show the figures.
"""
