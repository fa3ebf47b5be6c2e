set title "Cost of the allocated code (lower is better)"
set ylabel "ratio to ".baseline
figure = COST; format = "%.2f"; cap = 3
@bars
