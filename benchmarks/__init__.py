"""Timings of dagmata beside what a user could pick instead."""
