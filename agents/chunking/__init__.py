"""Decodes audio, finds speech and cuts it into windows.

`agent` chains the steps: `audio` turns bytes into samples, `detector` scores each frame for speech, `whisper` finds
what that misses, and `windows` cuts at pauses.
"""
