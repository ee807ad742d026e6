"""The bodies of `gistline replay`, `record` and `play` (in `runs`) and of `gistline dead-letters`.

`options` has their shared flags. `report` prints outcomes as they come, in the words of `wording`.
"""
