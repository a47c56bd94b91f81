"""What the names of a syntax tree are: which are declared, and which take arguments."""
