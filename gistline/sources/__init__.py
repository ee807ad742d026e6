"""The ways in. Each turns what a source hands over into an `Arrival`, and gives it to `streams.admission.intake`."""
