"""Ways to turn an inequality into simpler ones. Each takes a `Goal`, and gives a proof or None."""
