"""Estimates by simulation: streams of observations, their statistics, and when to stop."""
