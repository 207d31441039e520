"""Stored results: written aside, swapped in, and checked when they are opened."""
