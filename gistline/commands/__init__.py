"""One module per command, each with a click `command`, which `gistline.cli` finds by the module's name.

A command parses arguments and prints. It imports the code that does the work only when it runs, so that `--help` is
quick.
"""
