"""From a syntax tree and its names to the shape-typed tree, with sizes found by unification."""
