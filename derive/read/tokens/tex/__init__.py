"""As much of TeX as decides what a formula says: macros, groups, conditionals and packages."""
