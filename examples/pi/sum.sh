#!/bin/sh
# Submit with: qsub --after-ok pi-sample sum.sh
#$ -N pi-sum
#$ -cwd -j y
awk '{ hits += $1; darts += $2 } END { printf "pi is about %.5f, from %d darts\n", 4 * hits / darts, darts }' sample.[0-9]*
