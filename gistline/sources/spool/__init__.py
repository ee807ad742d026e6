"""Asterisk's voicemail folders.

`source` checks the settings and starts the `watcher`, which finds new messages. `asterisk` reads each one's files.
"""
