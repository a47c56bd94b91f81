"""From tokens to the shape-typed tree."""
