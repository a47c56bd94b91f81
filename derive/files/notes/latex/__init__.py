"""LaTeX files, read in the order and with the macros that TeX has."""
