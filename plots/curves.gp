# Defines `curves`, which draws column `figure` of $sweep as a curve for each allocator, in the
# panel of target g. A band is its confidence interval, and a dashed line is the allocator as it
# runs outside the sweep.
across = least(groups, 3)
down = (groups + across - 1) / across
has(g, a) = $1 == g && $2 == a
stats $sweep using (column(POSITION)) name "point" nooutput
slack = most(0.04 * (point_max - point_min), point_max > point_min ? 0 : 0.5)

set xrange [point_min - slack:point_max + slack]
if (has_labels) {
    set xtics ()
    set for [v = 1:|Value|] xtics add (Value[v] v)
}
set yrange [0:*]
set grid xtics
unset bmargin
set multiplot layout down, across \
    margins 0.1, 0.98, 0.13 + 0.04 * key_rows, 0.93 spacing 0.08, 0.15

curves = 'set title Target[g]; \
    set xlabel (g > groups - across ? Swept[1] : ""); \
    set ylabel ((g - 1) % across == 0 ? quantity." ratio to ".baseline : ""); \
    plot for [a = 1:allocators] $summary using (has(g, a) ? point_min - slack : NaN): \
            (column(figure)):(point_max - point_min + 2 * slack):(0) \
            with vectors nohead dashtype 2 linecolor rgb colour(a) notitle, \
        for [a = 1:allocators] $sweep index (g - 1) * allocators + a - 1 \
            using (column(POSITION)):(column(low)):(column(low + 1)) \
            with filledcurves fillstyle transparent solid 0.14 noborder \
            linecolor rgb colour(a) notitle, \
        for [a = 1:allocators] $sweep index (g - 1) * allocators + a - 1 \
            using (column(POSITION)):(column(figure)) \
            with linespoints linewidth 2 pointtype 7 pointsize 0.5 linecolor rgb colour(a) \
            title name(a), \
        $sweep using (column(POSITION)):($1 == g && column(FAILED) > 0 ? column(figure) : NaN): \
            ("*") with labels offset 0.8, 0.3 notitle; \
    unset key'
