"""Live calls by Asterisk's AudioSocket: `frames` is the wire format, and `calls` is the listener."""
