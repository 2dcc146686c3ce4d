
set xrange [x_low:x_high]
set offsets 0, 0, graph 0.12, 0
unset logscale y
set yrange [0:*]

# Each step's name is step_x points from the left of the frame.
do for [i = 1:steps] {
    set arrow from first step_at[i], graph 0 to first step_at[i], graph 1 nohead back dashtype 3 linecolor rgb '#555555'
    set label step_name[i] at screen across(step_x[i]), up(frame_height - 4) right rotate by 90 textcolor rgb '#333333'
}

# The columns of $rates are the size, the ceiling, the expected rate and the measured one.
plot for [i = 1:kernels] $rates index (i - 1) using 1:2 with lines dashtype 2 linecolor rgb hue(i), \
     for [i = 1:kernels] $rates index (i - 1) using 1:3 with lines linewidth 1.5 linecolor rgb hue(i), \
     for [i = 1:kernels] $rates index (i - 1) using 1:(is_measured[i] ? $4 : $3) with points \
         pointtype (is_measured[i] ? 7 : -1) linecolor rgb hue(i)
