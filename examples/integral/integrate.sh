#!/bin/sh
# Estimates the integral of exp(-x^2) from 0 to 1, with this task's own stream of random numbers.
#$ -N integral
#$ --input wichmann_hill.awk
awk "$(cat wichmann_hill.awk)"'
BEGIN {
  start(ENVIRON["NIGHTJAR_WH_SEEDS"])
  for (i = 0; i < 10000; i++) sum += exp(-uniform() ^ 2)
  printf "estimate=%.8f\n", sum / i
}' >"$NIGHTJAR_RESULT"
