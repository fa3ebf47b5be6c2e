@two_panels
format = "%.1f"

set title "Cost above the lower bound: at most this far from the optimum"
set ylabel "%"
unset key
figure = GAP; cap = 200
@bars

set title "Functions proven to be allocated optimally"
set ylabel "% of those with a bound"
set key
figure = OPTIMAL; format = "%.0f"
@bars
