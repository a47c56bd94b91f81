"""Reviewing a document that declares nothing: its statements, and the verdict on each step."""
