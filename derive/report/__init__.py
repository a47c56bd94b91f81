"""Outcomes as people and scripts read them: terminal text, Markdown, JSON and citations."""
