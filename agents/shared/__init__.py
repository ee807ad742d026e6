"""What several stages need. Nothing here imports a stage.

For audio, `signals` packs the arrays in records, `mel` has the mel filters and `frames` is the hybrid engine's clock.
For text, there are the `tagger`, `ngrams`, `language`, `names`, `spoken_numbers`, `phones` (telephone numbers) and
`cards`, which masks payment cards. `gsm` is the SMS alphabet.
"""
