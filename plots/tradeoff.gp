stats $summary using (valid(TIME) && column(TIME) > 0 ? column(TIME) : 1): \
    (valid(COST) ? column(COST) : 1) name "ratio" nooutput
array Shape[7] = [7, 5, 9, 13, 11, 15, 3]
shape(g) = Shape[(g - 1) % 7 + 1]
margin = 0.05 + 0.08 * (ratio_max_y - ratio_min_y)

set title "Cost against time (lower left is better)"
set xlabel "time to allocate, as a ratio to ".baseline
set ylabel "cost, as a ratio to ".baseline
set logscale x
set xrange [least(ratio_min_x / 1.5, 0.1):most(ratio_max_x * 1.5, 2)]
set yrange [ratio_min_y - margin:ratio_max_y + margin]
set grid xtics
set key default outside right center Left reverse samplen 1.5
unset bmargin
set arrow from first 1, graph 0 to first 1, graph 1 nohead dashtype 2 linecolor "#777777"
set arrow from graph 0, first 1 to graph 1, first 1 nohead dashtype 2 linecolor "#777777"
plot for [g = 1:groups] for [a = 1:allocators] $summary \
        using ($1 == g && $2 == a ? column(TIME) : NaN):(column(COST)) \
        with points pointtype shape(g) pointsize 1.2 linecolor rgb colour(a) notitle, \
    for [a = 1:allocators] keyentry with lines linewidth 7 linecolor rgb colour(a) title name(a), \
    keyentry with points pointsize 0 linecolor "white" title " ", \
    for [g = 1:groups] keyentry with points pointtype shape(g) linecolor "#444444" \
        title Target[g].(one_baseline ? "" : " (".Baseline[g].")")
