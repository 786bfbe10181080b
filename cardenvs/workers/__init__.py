"""Sharing out work among local processes, or on a Ray cluster."""
