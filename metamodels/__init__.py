"""Ecore metamodels of the parts of UML, MARTE and DICE that dicebridge reads."""
