#!/bin/sh
# Reads the table of `nightjar collect`, and prints the mean of the estimates with its standard error.
awk -F, 'NR > 1 && $NF != "" { n++; sum += $NF; squares += $NF ^ 2 }
END { printf "%.5f +- %.5f, from %d tasks\n", sum / n, sqrt((squares - sum ^ 2 / n) / (n - 1) / n), n }'
