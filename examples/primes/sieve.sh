#!/bin/sh
# Keeps the numbers that have one factor.
factor <numbers | awk 'NF == 2 { print $2 }' >primes
