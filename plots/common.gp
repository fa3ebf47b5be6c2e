# Precedes each plot. `ralab plot` defines these before it, and `--format gp` shows them:
#
#   Allocator[a]             names
#   Target[g], Baseline[g]   for each group of functions
#   $summary                 g, a, and the columns named below
#   $profile                 block a - 1: a, cost ratio to the best, % of functions within it
#   $scaling                 block a - 1: a, instructions, and the median, 10th and 90th
#                            percentile of seconds
#   Swept[1], Value[v]       in a sweep: its name, and its values, which are labels if `has_labels`
#   $sweep                   a block for each g and a: as $summary up to TIME, then the value or v,
#                            and both ends of the confidence intervals of cost and time
POSITION = 7; COST_LOW = 8; TIME_LOW = 10
FAILED = 3; COST = 4; MOVES = 5; TIME = 6; COPIES = 7; GAP = 8; OPTIMAL = 9

allocators = |Allocator|
groups = |Target|
least(x, y) = x < y ? x : y
most(x, y) = x > y ? x : y

# Okabe and Ito's colours, which colour-blind readers can tell apart.
array Colour[8] = \
    ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
colour(a) = Allocator[a] eq Baseline[1] ? "#9AA0A6" : \
    Colour[(int(sum [b = 1:a] (Allocator[b] ne Baseline[1])) - 1) % 8 + 1]
name(a) = strlen(Allocator[a]) > 36 ? "…".Allocator[a][strlen(Allocator[a]) - 34:] : Allocator[a]

one_baseline = (sum [g = 1:groups] (Baseline[g] ne Baseline[1])) == 0
baseline = one_baseline ? Baseline[1] : "the baseline"
target(g) = one_baseline ? Target[g] : Target[g]."\n(".Baseline[g].")"

set border 3 linecolor "#555555"
set tics nomirror out scale 0.5 textcolor "#222222"
set grid ytics linetype 1 linecolor "#E4E6EA"

longest = 0
do for [a = 1:allocators] { longest = most(longest, strlen(name(a))) }
key_columns = least(most(80 / (longest + 8), 1), allocators)
key_rows = (allocators + key_columns - 1) / key_columns
set key at screen 0.53, screen 0.015 center bottom vertical maxrows key_rows \
    Left reverse samplen 1.5 width 2
set bmargin 4.5 + key_rows
