"""The hybrid engine's two streams of features, `plp` and `msg`.

Both start from `spectra`. `agent` normalises them over the voicemail.
"""
