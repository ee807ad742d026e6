"""Labels a voicemail with priority, content and spam.

`categoriser` pools the tagger's assessment with the second paper's method, `language_models` and `symbols`. `agent`
lets the caller's Urgent flag overrule it. An operator's own classifiers read `features`, from `encoder` and `topics`.
"""
