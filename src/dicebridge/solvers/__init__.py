"""Solvers: they see a net and a query, and nothing of UML."""
