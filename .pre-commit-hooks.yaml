- id: derive
  name: derive audit
  description: Check the equations and citations of claim files, notes and papers.
  entry: derive audit
  args: [.]
  language: python
  files: (?i)\.(toml|md|markdown|qmd|rmd|ipynb|tex)$
  # A changed claim can make a citation in an unchanged note stale, and a changed section needs
  # its paper's declarations. The cache keeps the whole audit quick.
  pass_filenames: false
