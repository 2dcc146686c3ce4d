
set title title
set xlabel 'Arithmetic intensity (FLOP/byte)'
set ylabel 'GFLOP/s'
set xrange [x_low:x_high]
set yrange [y_low:y_high]
set key bottom right reverse Left samplen 2 spacing 1.15 opaque
if (has_long_key) { set key below horizontal noopaque font ',9' spacing 1 width -2 height 1.5 }
set rmargin 27
set samples 400

do for [i = 1:peaks] {
    set label peak_name[i] . sprintf(peak[i] < 1000 ? ' %.4g' : ' %.0f', peak[i]) at graph 1.01, first peak[i]
}
do for [i = 1:ceilings] {
    set arrow from graph 0, first ceiling[i] to graph 1, first ceiling[i] nohead back dashtype 2 linecolor rgb '#555555'
    set label ceiling_name[i] at graph 1.01, first ceiling_label_at[i] textcolor rgb '#333333'
}

# gnuplot reads the first pass of a plot's loop even where there is none, so the arrays must exist.
if (marks == 0) {
    array mark_x[1] = [NaN]; array mark_expected[1] = [NaN]; array mark_ceiling[1] = [NaN]
    array mark_hue[1] = [1]; array mark_name[1] = ['']; array mark_tag[1] = ['']
    array mark_measured[1] = [NaN]; array mark_low[1] = [NaN]; array mark_line[1] = [0]
}

# A second machine's roofs are dashed. Each mark has a bar at its ceiling, and a dot at its measured rate with a ring at
# the expected one. Where nothing was measured, the dot is at the expected rate.
is_known(y) = y == y
plot for [i = 1:levels] (gbps[i] * x < peak[level_peak[i]] ? gbps[i] * x : NaN) linewidth 2 dashtype level_peak[i] \
         linecolor rgb hue(i) title level_name[i], \
     for [i = 1:peaks] (peak_gbps[i] * x >= peak[i] ? peak[i] : NaN) linewidth 2 dashtype i linecolor rgb 'black' notitle, \
     for [i = 1:marks] '+' every ::0::0 using (mark_x[i]):(mark_low[i]):(0):(mark_ceiling[i] - mark_low[i]) \
         with vectors heads size screen 0.008, 90 fixed linewidth 1.5 linecolor rgb hue(mark_hue[i]) notitle, \
     for [i = 1:marks] '+' every ::0::0 using (mark_x[i]):(is_known(mark_expected[i]) ? mark_expected[i] : mark_low[i]) \
         with points pointtype (has_measured ? 6 : 7) pointsize 1.3 linecolor rgb hue(mark_hue[i]) \
         title (is_known(mark_measured[i]) ? '' : mark_name[i]), \
     for [i = 1:marks] '+' every ::0::0 using (mark_x[i]):(is_known(mark_measured[i]) ? mark_measured[i] : mark_low[i]) \
         with points pointtype (is_known(mark_measured[i]) ? 7 : -1) pointsize 1.3 linecolor rgb hue(mark_hue[i]) \
         title (is_known(mark_measured[i]) ? mark_name[i] : ''), \
     for [i = 1:marks] '+' every ::0::0 using (mark_x[i]):(mark_low[i]):(mark_tag[i]) with labels offset 0, -1 - 0.9 * mark_line[i] notitle
