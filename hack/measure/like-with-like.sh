#!/usr/bin/env bash
# Runs `prowgrid ab` on two sides that are alike, beside a CPU load that rises and falls, and prints every verdict.
# Fails if more than a tenth of the attempts say worse or better. Usage: like-with-like.sh [ATTEMPTS]
set -euo pipefail

attempts=${1:-20}
out=${OUT:-$(mktemp -d)}
mkdir -p "$out"

# Keeps 0, 1 or 2 processes busy, for 2 to 9 seconds at a time, while this script runs.
disturb() {
  while kill -0 $$ 2>/dev/null; do
    seconds=$((2 + RANDOM % 8))
    for _ in $(seq $((RANDOM % 3))); do
      timeout "$seconds" sh -c 'while :; do :; done' &
    done
    sleep "$seconds"
  done
}
disturb &
trap 'kill $!' EXIT

alarms=0
for attempt in $(seq "$attempts"); do
  said=$out/$attempt.txt
  "${BIN:-bin}/prowgrid" ab --out "$out" -- kubetest2 local --test=watch-load -- \
    --watchers=100 --objects=10 --rate=20 --duration=1s >"$said" 2>"$out/$attempt.log" || grep -q '^B is worse' "$said"
  echo "$attempt: $(grep -c '^Pair' "$out/$attempt.log") pairs. $(tail -n 1 "$said")"
  if grep -qE '^B is (worse|better)' "$said"; then
    alarms=$((alarms + 1))
  fi
done
echo "$alarms false alarms in $attempts attempts; the runs are in $out"
((alarms * 10 <= attempts))
