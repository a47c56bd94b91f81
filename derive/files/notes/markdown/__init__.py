"""Markdown, as GitHub, Obsidian, Pandoc, Quarto, MyST, Jekyll, Hugo and Jupyter write it."""
