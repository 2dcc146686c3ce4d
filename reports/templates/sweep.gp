
set title title
set xlabel size_name
set ylabel rate_name
set key below reverse Left samplen 2 height 1
set autoscale xfix
set offsets 0, 0, graph 0.12, graph 0.05
unset logscale y
set yrange [0:*]

do for [i = 1:steps] {
    set arrow from first step_at[i], graph 0 to first step_at[i], graph 1 nohead back dashtype 3 linecolor rgb '#555555'
    set label step_name[i] at first step_at[i], graph 0.99 right rotate by 90 offset -1, 0 textcolor rgb '#333333'
}

# Where a kernel was measured, the dots are its measurements and the plain line is what was expected.
plot for [i = 1:kernels] $rates index (i - 1) using 1:2 with lines dashtype 2 linecolor rgb hue(i) title kernel_name[i] . ': ceiling', \
     for [i = 1:kernels] $rates index (i - 1) using 1:3 with linespoints linewidth 2 pointtype (is_measured[i] ? -1 : 7) pointsize 0.6 \
         linecolor rgb hue(i) title kernel_name[i] . ': expected', \
     for [i = 1:kernels] $rates index (i - 1) using 1:(is_measured[i] ? $4 : $3) with points pointtype (is_measured[i] ? 7 : -1) \
         pointsize 1.2 linecolor rgb hue(i) title (is_measured[i] ? kernel_name[i] . ': measured' : '')
