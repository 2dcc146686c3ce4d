
# The page, in points.
if (exists("file")) {
    ending = file[strlen(file) - 2:]
    if (ending eq "svg") {
        set terminal svg size page_width, page_height font 'sans-serif,11' background 'white'
    }
    if (ending eq "pdf") {
        set terminal pdfcairo size page_width / 72.0, page_height / 72.0 font 'sans,11' fontscale 0.75 \
            linewidth 2 dashlength 0.7
    }
    if (ending eq "png") {
        set terminal pngcairo size 3 * page_width, 3 * page_height font 'sans,11' fontscale 2.25 \
            linewidth 3 pointscale 3 dashlength 0.6
    }
    set output file
} else {
    ending = ""
    if (strstrt(" qt wxt x11 ", " " . GPVAL_TERM . " ")) {
        eval sprintf("set terminal %s size %d, %d font 'sans,8'", GPVAL_TERM, page_width, page_height)
    }
}
set termoption noenhanced
set pointsize (ending eq "pdf" ? 0.9 : ending eq "png" ? 0.95 : 0.8)
set border 3 linecolor rgb '#555555'
set tics nomirror out scale 0.6
set grid xtics ytics linetype 1 linecolor rgb '#e8e8e8'
set logscale xy
set format xy '%g'
array colour[8] = ['#0072b2', '#009e73', '#e69f00', '#d55e00', '#cc79a7', '#56b4e9', '#8c6d31', '#000000']
hue(i) = i == 0 ? '#444444' : colour[(i - 1) % 8 + 1]

# The frame, its title, and the key below it. Places are in points from the frame's lower left corner.
if (exists("frame_width")) {
    across(x) = real(frame_left + x) / page_width
    up(y) = real(frame_bottom + y) / page_height
    set lmargin at screen across(0); set rmargin at screen across(frame_width)
    set bmargin at screen up(0); set tmargin at screen up(frame_height)
    set label title at screen across(0), up(frame_height + 18)
    set label x_name at screen across(frame_width / 2), up(-34) center
    set label y_name at screen across(-60), up(frame_height / 2) center rotate by 90
    unset key
    do for [i = 1:keys] {
        x = key_x[i]; y = key_y[i]
        set label key_name[i] at screen across(x), up(y)
        if (key_dash[i] || key_shape[i] < 0) {
            half = key_dash[i] ? 12 : 4; dash = key_dash[i] ? key_dash[i] : 1
            set arrow from screen across(x - 17 - half), up(y) to screen across(x - 17 + half), up(y) nohead \
                linewidth 1.5 dashtype dash linecolor rgb hue(key_hue[i])
        }
        if (key_shape[i] > 0) {
            set label '' at screen across(x - 17), up(y) point pointtype key_shape[i] linecolor rgb hue(key_hue[i])
        }
    }
}
