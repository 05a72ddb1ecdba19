#!/bin/sh
# Each task throws darts at a square, and counts those that land in the quarter circle.
#$ -N pi-sample
#$ -t 1-20
#$ -cwd -j y -o /dev/null
#$ -l h_rt=5m
awk -v seed="$SGE_TASK_ID" -v darts=500000 'BEGIN {
  srand(seed)
  for (i = 0; i < darts; i++) hits += rand() ^ 2 + rand() ^ 2 < 1
  print hits, darts
}' >"sample.$SGE_TASK_ID"
