"""Fits models to labelled voicemails: what `gistline train` runs."""
