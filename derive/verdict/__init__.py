"""The verdict table: what the two back ends' findings add up to."""
