#!/bin/sh
awk '$3 > $2 { print $1, $3 - $2 }' /app/deliveries.tsv | sort -k2,2nr > /app/late.txt
