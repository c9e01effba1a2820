"""The limits of the package, each with its reason. docs/library.md states them."""

# Real types nest about 20 deep. One written level can take three nodes (a name, a union and a
# `where`), and 500 such levels must fit.
MAX_DEPTH = 2_500
# A tuple is stored element by element, so `NTuple{n,T}` costs memory in proportion to n.
MAX_WIDTH = 100_000
# The characters of one value, such as a tuple of symbols or a string, and the values in one collection.
MAX_LITERAL = 1_000_000
MAX_ITEMS = 100_000
# The bytes of one file. The export of all Julia's own methods has a tenth of that.
MAX_FILE = 128 << 20
# How often a script may include files that it has included before. A file counts once more for each kB.
MAX_REPEATED_INCLUDES = 500
# Hundreds of times what any pair of Base's signatures needs, and a few seconds of work.
DEFAULT_STEPS = 1_000_000
# Entries in one memo table. A full table is emptied between queries, which keeps memory flat.
MAX_MEMO = 1 << 17
# Texts whose terms are remembered: in how many universes, how many in each, and up to what length.
MAX_KNOWN_UNIVERSES = 16
MAX_KNOWN_TEXTS = 1 << 14
MAX_KNOWN_LENGTH = 2_000
