"""Declarative checks of whole banks: rules, their violations, and repairs."""
