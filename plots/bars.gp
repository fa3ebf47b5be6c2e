# Defines @bars, which draws column `figure` of $summary as a bar for each target and allocator,
# with `format` on it. A bar above `cap` is drawn broken, and keeps its true figure.
width = 0.84 / allocators
place(g, a) = g + (a - (allocators + 1) / 2.0) * width
crowded = groups * allocators > 18
upright = crowded ? "left rotate by 90 offset 0, 0.2" : "center offset 0, 0.5"
own(a) = $2 == a ? column(figure) : NaN
number(y) = sprintf(y >= 100 ? "%.0f" : y >= 10 && format eq "%.2f" ? "%.1f" : format, y)
stats $summary using (column(FAILED)) name "failures" nooutput
if (failures_max > 0) {
    set label "* without the functions that it failed on" \
        at graph 1, 1 right offset 0, 0.4 font ",8"
}

set style fill solid noborder
set boxwidth 0.92 * width absolute
set xtics scale 0
set bmargin 2.5 + key_rows + !one_baseline

bars = 'set autoscale; \
    stats $summary using (valid(figure) ? column(figure) : 0) name "bar" nooutput; \
    top = most(least(bar_max, cap), 0.01); \
    set xrange [0.5:groups + 0.5]; \
    set yrange [least(1.2 * bar_min, 0):top * (crowded ? 1.3 : 1.12)]; \
    plot $summary using 1:(0):xticlabels(target(int($1))) with points pointsize 0 notitle, \
        for [a = 1:allocators] $summary using (place($1, a)):(own(a) > cap ? cap : own(a)) \
            with boxes linecolor rgb colour(a) title name(a), \
        $summary using (place($1, $2) - width / 2): \
            (valid(figure) && column(figure) > cap ? 0.86 * cap : -1e9): \
            (width):(0.04 * cap) with vectors nohead linewidth 3 linecolor "white" notitle, \
        $summary using (place($1, $2)):(valid(figure) ? most(least(column(figure), cap), 0) : 0): \
            ((valid(figure) ? number(column(figure)) : "–").(column(FAILED) > 0 ? "*" : "")) \
            with labels font ",8" @upright notitle'

# Before the first of two @bars, one above the other.
two_panels = 'unset bmargin; \
    set multiplot layout 2, 1 \
        margins 0.1, 0.98, 0.075 + 0.035 * (key_rows + !one_baseline), 0.92 spacing 0.16'
