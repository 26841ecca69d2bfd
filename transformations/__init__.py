"""Model-to-model rules: from an annotated UML activity to a stochastic Petri net."""
