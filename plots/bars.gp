# Defines @bars, which draws column `figure` of $summary as a bar for each target and allocator, with
# `format` on it. A bar above `cap` is cut short, and keeps its true figure.
width = 0.84 / allocators
place(g, a) = g + (a - (allocators + 1) / 2.0) * width
crowded = groups * allocators > 18
own(a) = $2 == a ? column(figure) : NaN
number(y) = y >= 100 ? sprintf("%.0f", y) : sprintf(format, y)
stats $summary using (column(FAILED)) name "failures" nooutput
if (failures_max > 0) {
    set label "* without the functions that it failed on" at screen 0.99, character 0.7 right font ",8"
}

set style fill solid noborder
set boxwidth 0.92 * width absolute
set xtics scale 0

bars = 'set autoscale; \
    stats $summary using (valid(figure) ? column(figure) : 0) name "bar" nooutput; \
    top = most(least(bar_max, cap), 0.01); \
    set xrange [0.5:groups + 0.5]; \
    set yrange [least(1.2 * bar_min, 0):top * (crowded ? 1.25 : 1.12)]; \
    plot $summary using 1:(0):xticlabels(target(int($1))) with points pointsize 0 notitle, \
        for [a = 1:allocators] $summary using (place($1, a)):(own(a) > cap ? cap : own(a)) \
            with boxes linecolor rgb colour(a) title name(a), \
        $summary using (place($1, $2)):(valid(figure) ? most(least(column(figure), cap), 0) : NaN): \
            ((column(figure) > cap ? "↑" : "").number(column(figure)).(column(FAILED) ? "*" : "")) \
            with labels font ",8" rotate by (crowded ? 90 : 0) offset 0, (crowded ? 0.9 : 0.5) notitle'
