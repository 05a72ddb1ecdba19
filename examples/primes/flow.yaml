steps:
  split:
    run: mkdir parts; seq 2 100000 | split --number=r/8 --numeric-suffixes=1 --suffix-length=1 - parts/
    options: --output parts
  sieve:
    script: sieve.sh
    options: -t 1-8 --output primes
    take: split/parts/$TASK_ID=numbers
  merge:
    run: sort -n sieve/*/primes >primes.txt
    options: --output primes.txt
    take: sieve
  alert:
    run: echo "The search for primes failed" >&2
    after_fail: merge
