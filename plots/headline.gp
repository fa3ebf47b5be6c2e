@two_panels
set ylabel "ratio to ".baseline

set title "Cost of the allocated code (lower is better)"
unset key
figure = COST; format = "%.2f"; cap = 2
@bars

set title "Time to allocate (lower is better)"
set key
figure = TIME
@bars
