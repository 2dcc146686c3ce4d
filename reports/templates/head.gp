# Written by habakkuk, to be kept and edited: first the data, then how it is drawn.
#   gnuplot -e "file='figure.pdf'" THIS.gp     draws a .pdf, .svg or .png
#   gnuplot -p THIS.gp                         opens a window
set encoding utf8

