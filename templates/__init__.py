"""Jinja templates. They format; they do not compute."""
