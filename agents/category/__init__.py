"""Labels a voicemail with priority, content and spam.

`categoriser` decides from `features` and `topics`, and `agent` lets the caller's Urgent flag overrule it.
`language_models` and `symbols` are the second paper's method.
"""
