"""From tokens to an untyped tree. This needs no declaration, and never stops at an error."""
