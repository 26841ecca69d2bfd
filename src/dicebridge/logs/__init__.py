"""Models from the logs of real runs."""
