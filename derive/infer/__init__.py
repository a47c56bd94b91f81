"""What the names of a text are when nothing declares them: from its prose, and from their use."""
