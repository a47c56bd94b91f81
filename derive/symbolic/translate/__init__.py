"""From the tree to the normal form, and back."""
