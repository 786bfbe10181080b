"""Thin adapters from the compiled engine to other libraries."""
