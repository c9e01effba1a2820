"""Every threshold of the solver and of intersection, each with its reason.

None can change whether one type is below another, or make an intersection lose a value: each trades
one kind of work for another, or tightness for time. The tests hold the engines to the reference with
all of them at 1. Read them as `tuning.NAME`, where they are used, so that a test can set them.
"""

# Screens and the index

# A screen looks at this many members or elements, so that it costs a constant however wide the type is.
SCREENED_WIDTH = 16
# Of a union on the left, any few members are enough to rule a right side out.
SCREENED_MEMBERS = 3
# Signatures differ in an argument or in its parameter; deeper than that, the memo is quicker.
SCREEN_DEPTH = 2
# `Tuple{Type{Array{Complex{T}}}}` is as deep as Base's signatures go before they differ.
INDEX_DEPTH = 5
# A union with more members than this is worth an index; one of as many large tuples is costly to compare pairwise.
WIDE_UNION = 8
# An index costs about this many scans to build.
SCANS = 3

# Closed questions

# The matcher has no memo, so it takes only right sides that are small even as trees.
MATCHED_SIZE = 400
# A query that the native path has handed back this often is no ordinary one, and each try costs microseconds.
NATIVE_MISSES = 6
# A right side of up to this many nodes is solved sooner than it is taken apart.
SMALL_RIGHT = 30
# For a member of a union with more nodes than this, which of two equal spellings stays is not worth a query.
HUGE_MEMBER = 100
# Two members of a union are not compared if both have more linked unions than this in their bounds,
TANGLED_LINKS = 3
# or if they are among more than this many members that each have more than this many variables.
TANGLED_CROWD = 16
# Splitting a cover may visit this many states for each column. Past that, z3 is quicker.
FRONTIER_WIDTH = 128

# The search

# With no more options, members or states than this, to try them all costs less than to choose among them.
FEW = 4
# With more members than this, a sample of a left side is tried before it is split.
MANY_MEMBERS = 100
# Each split rebuilds the way down to its union, so in a left side deeper than this a sample is tried first.
DEEP_LEFT = 8
# With this few options in all, a try at the first ones costs less than to set up a search.
FIRST_FIT_OPTIONS = 64
# So it does with this many narrow choices, for each of which a search would keep a store.
FIRST_FIT_CHOICES = 256
# A search that is only a short cut gets this many dead ends: at first, and once the other short cuts have failed.
FEW_DEAD_ENDS = 2
DEAD_ENDS = 32
# A failure that blames more guesses than this teaches little. Made first, its choice may show the real cause.
WIDE_FAILURE = 2
# The all-different test tries every option, so it waits until this many failures have been wide.
PATIENCE = 4
# And it may spend this many steps, beyond half of the search's, without finding a shortage.
GRACE = 4_000
# A failing set of more guesses than this hardly ever comes up again.
LARGEST_NOGOOD = 8
# A jump back over this many guesses undoes much sound work.
LONG_JUMP = 8
# After this many dead ends the search starts over with other preferences, and again each time they have doubled.
RESTART = 48
# Choices within choices, links of a chain of bounds, or merges within merges are followed this far.
NESTING = 3
# Past this many states the sweep can prove nothing, and keeps a few to look for a counterexample.
SWEEP_STATES = 48
# It ends at a choice that takes this many splits.
SWEEP_SPLITS = 128

# Intersection

# The steps that may go into a tight result. No pair of Base's signatures needs a tenth of this.
ALLOWANCE = 16_384
# The pass for ordinary signatures has no memo, so as trees its sides may be no more than a few `StridedArray`s.
ORDINARY_SIZE = 1000
# The parts of a type share the allowance, and an ordinary part needs this much.
LEAST_SHARE = 2_048
# Past this many alternatives, each position of a tuple is widened to a single one.
ALTERNATIVES = 160
# Past this many solutions, the choices that lead to them are dropped, which only widens the result.
SOLUTIONS = 24
# Equal variables are bounds on each other, which for n of them takes n² bounds. Past this many, one stands for all.
EQUAL_VARIABLES = 6
# Bounds that lead on to this many others go round in a circle.
LONGEST_CHAIN = 16
# Each round of erasing variables can leave more to erase. After this many, only those go that must.
TIDYING_ROUNDS = 8
