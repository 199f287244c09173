# Plots a trace, with its columns chosen by name:
#
#     hyb run ../bouncing_ball.hyb -o ball.csv
#     gnuplot -c trace.gnuplot ball.csv ball.svg
set datafile separator comma
set terminal svg size 640, 400 background "white"
set output ARG2
set xlabel "time (s)"
plot ARG1 using "time":"h" with lines title "height", \
     ARG1 using "time":"h'" with lines title "velocity"
