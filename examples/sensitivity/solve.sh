#!/bin/sh
# Stands in for a solver that reads an input deck and writes a data file.
#$ -N beam
#$ --template beam.in --output shape.csv
awk '{ deck[$1] = $2 }
END {
  stiffness = deck["modulus"] * deck["width"] * deck["depth"] ^ 3 / 12
  print "task,x,deflection" >"shape.csv"
  for (x = 1; x <= deck["length"]; x++) {
    sag = deck["load"] * x ^ 2 * (3 * deck["length"] - x) / (6 * stiffness)
    print ENVIRON["SGE_TASK_ID"] "," x "," sag >"shape.csv"
  }
  printf "tip_mm=%.3f\n", 1000 * sag >ENVIRON["NIGHTJAR_RESULT"]
}' beam.in
