"""Reads the tables that people supply: `rows` splits a CSV or JSON file, and `cells` reads the values in it."""
