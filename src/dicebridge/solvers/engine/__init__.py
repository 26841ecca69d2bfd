"""The compiled core: a net as flat tables, its firing rule, the event loop and the search for states."""
