
array measure[3] = ['In-core cycles', 'Bytes from memory', 'Measured time']
unset logscale
set xrange [0.7:steps + 0.3]
set format y '%g×'
set offsets 0, 0, graph 0.1, graph 0.1
set xtics ('' 1) rotate by 30 right

set multiplot layout panels, 1 margins 0.1, 0.72, 0.17, 0.93 spacing 0.04 title title
do for [panel = 1:panels] {
    set ylabel measure[panel]
    do for [i = steps:1:-(steps / 25 + 1)] {
        set xtics add ((panel == panels ? step_name[i] : '') i)
    }
    if (panel == 1) { set key at screen 0.73, screen 0.93 left top reverse Left samplen 2 } else { unset key }
    plot 0.98 linetype -2 notitle, 1.02 linetype -2 notitle, \
         for [i = 1:functions] $costs index (i - 1) using 1:(column(panel + 1)) with linespoints linewidth 2 \
             pointtype 7 pointsize 0.6 linecolor rgb hue(i) title function_name[i]
}
unset multiplot
