"""Displays: their tokens, and how their rows make statements."""
