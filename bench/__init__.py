"""Races linclass against other libraries. Start with `python -m bench --help`."""
