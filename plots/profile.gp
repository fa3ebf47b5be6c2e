# A performance profile, after Dolan and Moré. A failure is never within any factor of the best.
stats $profile using ($2 < 1e9 && $3 <= 97 ? $2 : 1) name "ratio" nooutput
widest = least(most(1.2 * ratio_max, 1.5), 5)

set title "Performance profile (higher is better)"
set xlabel "cost, as a factor of the best allocator's on that function"
set ylabel "% of functions within the factor"
set logscale x
set xrange [1:widest]
set yrange [0:101]
set xtics (1, 1.1, 1.25, 1.5, 2, 3, 4, 5)
set grid xtics
plot for [a = 1:allocators] $profile index a - 1 using 2:3 \
    with steps linewidth 2.5 linecolor rgb colour(a) title name(a)
