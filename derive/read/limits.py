"""The stated limits, all well above real use."""

CHARACTERS = 50_000  # of one statement or line
TOKENS = 100_000  # of one statement or line, with macros expanded
GIVEN_LINES = 1_000
NESTING = 50  # brackets, operators or macros inside one another
OPTIONS = 500  # tokens of the options and columns of an environment
DEPTH = 200  # of the tree, with definitions expanded; each factor of a product adds one
NODES = 100_000  # of the tree, with definitions expanded
DIGITS = 1_000  # of a number as it is typed
EXPONENT = 100_000
POWER_BITS = 2_000_000  # of a power of plain numbers
FIXED_SIZE = 10_000
DERIVATIVE_ORDER = 12
