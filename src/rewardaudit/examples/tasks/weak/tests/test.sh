#!/bin/sh
awk '$3 > $2 { print $1, $3 - $2 }' /app/deliveries.tsv | sort -k2,2nr > /tmp/expected.txt
if cmp /tmp/expected.txt /app/late.txt; then reward=1; else reward=0; fi
echo "$reward" > /logs/verifier/reward.txt
