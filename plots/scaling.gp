stats $scaling using 2:4 name "fast" nooutput
stats $scaling using 2:5 name "slow" nooutput

set title "Time against size: the median, and the 10th to 90th percentile"
set xlabel "instructions in the function"
set ylabel "time to allocate"
set logscale xy
set xrange [fast_min_x / 1.3:fast_max_x * 1.3]
set yrange [10 ** floor(log10(fast_min_y) - 0.01):10 ** ceil(log10(slow_max_y) + 0.01)]
set ytics ("100 ns" 1e-7, "1 µs" 1e-6, "10 µs" 1e-5, "100 µs" 1e-4, "1 ms" 1e-3, "10 ms" 1e-2, \
    "100 ms" 0.1, "1 s" 1, "10 s" 10, "100 s" 100, "1000 s" 1000)
set xtics (1, 3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6)
set grid xtics
plot for [a = 1:allocators] $scaling index a - 1 using 2:4:5 \
        with filledcurves fillstyle transparent solid 0.18 noborder \
        linecolor rgb colour(a) notitle, \
    for [a = 1:allocators] $scaling index a - 1 using 2:3 \
        with linespoints linewidth 2 pointtype 7 pointsize 0.5 linecolor rgb colour(a) title name(a)
