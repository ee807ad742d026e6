"""Reads the tables that people supply.

`rows` splits a CSV or JSON file, `cells` and `names` read the values in it, and `watching` reads a file again after
an edit.
"""
