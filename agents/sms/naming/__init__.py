"""Settles the caller's name, which the summary stage gives as it was heard.

`caller` has the steps in order. They work on the name's `parts`, and draw on its `repetition`, the caller's `spelling`,
the names that come with the `caller_id`, and whether the caller is the listed `contact`.
"""
