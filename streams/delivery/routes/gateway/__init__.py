"""The route to an HTTP SMS gateway or provider.

`template` makes each request, `route` sends it, and `judge` gives the verdict. `providers` holds the rules of the APIs
that Gistline knows; `answers` reads the body of any other.
"""
