"""Predict how long a Spark or Tez job takes, and on how many cores."""
