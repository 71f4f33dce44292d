"""Parsing sentences with a model or a tree grammar."""
