"""From the typed text to tokens that are free of spelling and layout."""
