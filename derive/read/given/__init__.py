"""From `given` lines to declared names and a context."""
