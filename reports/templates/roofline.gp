
set xrange [x_low:x_high]
set yrange [y_low:y_high]
at_x(intensity) = frame_width * log(real(intensity) / x_low) / log(real(x_high) / x_low)
at_y(gflops) = frame_height * log(real(gflops) / y_low) / log(real(y_high) / y_low)
is_known(y) = y == y

# A level's roof rises at roof_gbps to roof_peak.
do for [i = 1:roofs] {
    x = x_low * roof_gbps[i] > y_low ? x_low : real(y_low) / roof_gbps[i]
    set arrow from x, x * roof_gbps[i] to real(roof_peak[i]) / roof_gbps[i], roof_peak[i] nohead back \
        linewidth 1.5 dashtype roof_dash[i] linecolor rgb hue(roof_hue[i])
}

# Peaks and ceilings. Each is named in the margin, ceiling_dy points above its line.
do for [i = 1:ceilings] {
    y = at_y(ceiling_gflops[i])
    set arrow from (ceiling_from[i] > x_low ? ceiling_from[i] : x_low), ceiling_gflops[i] to x_high, ceiling_gflops[i] \
        nohead back linewidth (ceiling_from[i] > 0 ? 1.5 : 0.8) dashtype ceiling_dash[i] linecolor rgb hue(ceiling_hue[i])
    set arrow from screen across(frame_width + 2), up(y) to screen across(frame_width + 13), up(y + ceiling_dy[i]) \
        nohead linewidth 0.5 linecolor rgb '#888888'
    set label ceiling_name[i] at screen across(frame_width + 16), up(y + ceiling_dy[i])
}

# A mark is filled at its measured rate and open at the expected one, with a stem to a bar at its ceiling.
# Its label is mark_dx and mark_dy points away, and its leader ends at mark_leader_dx and mark_leader_dy.
do for [i = 1:marks] {
    x = at_x(mark_x[i])
    y = at_y(is_known(mark_measured[i]) ? mark_measured[i] : mark_expected[i])
    tint = hue(mark_hue[i])
    if (is_known(mark_ceiling[i])) {
        top = at_y(mark_ceiling[i])
        set arrow from screen across(x), up(y) to screen across(x), up(top) nohead linewidth 0.6 linecolor rgb tint
        set arrow from screen across(x - 4), up(top) to screen across(x + 4), up(top) nohead linewidth 1.5 linecolor rgb tint
    }
    if (mark_leader_dx[i] != 0 || mark_leader_dy[i] != 0) {
        set arrow from screen across(x), up(y) to screen across(x + mark_leader_dx[i]), up(y + mark_leader_dy[i]) \
            nohead linewidth 0.5 linecolor rgb '#888888'
    }
    if (is_known(mark_expected[i])) {
        set label '' at mark_x[i], mark_expected[i] front point pointtype mark_shape[i] - 1 linewidth 1.2 linecolor rgb tint
    }
    if (is_known(mark_measured[i])) {
        set label '' at mark_x[i], mark_measured[i] front point pointtype mark_shape[i] linecolor rgb tint
    }
    set label mark_label[i] at screen across(x + mark_dx[i]), up(y + mark_dy[i]) center front
}

plot y_low linetype -2
