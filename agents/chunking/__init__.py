"""Decodes audio, finds speech and cuts it into windows.

`agent` chains the three steps: `audio` turns bytes into samples, `detector` scores each frame for speech, and `windows`
cuts at pauses.
"""
