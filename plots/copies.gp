@two_panels

set title "Copies in the code (lower is better)"
set ylabel "for 1,000 instructions"
unset key
figure = COPIES; format = "%.1f"; cap = 1e9
@bars

set title "Moves, weighted by how often they run"
set ylabel "ratio to ".baseline
set key
figure = MOVES; format = "%.2f"; cap = 3
@bars
