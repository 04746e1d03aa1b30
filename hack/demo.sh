#!/usr/bin/env bash
# Real runs of both suites on the local cluster, with the grid's page and an A/B's, all in demo/.
set -euo pipefail
cd "$(dirname "$0")/.."

prowgrid=("${BIN:-bin}/prowgrid" -C hack/demo)
rm -rf demo
mkdir -p demo/results/logs

# Runs a job, and prints each run's outcome and folder. A run that fails belongs on the page; one that cannot start ends the demo.
run() {
  local said
  said=$("${prowgrid[@]}" run --out demo/results "$@" 2>demo/last.log) || true
  if [[ -z $said ]] || ! compgen -G "${said##* }/artifacts/junit_*-*.xml" >/dev/null; then
    cat demo/last.log >&2
    exit 1
  fi
  echo "$said"
}

echo "== Six runs in which 2,000 watchers select their ConfigMap by name"
run demo-watches-50 --repeat 6
echo "== A harmless-looking change: from run 7 on, they select it by label"
run demo-watches-50 --repeat 3 -- --scenario=by-label

echo "== Was it that change? The same job, by name (A) and by label (B) in turn"
# Status 1 is what the demo is after: the second side is worse.
"${prowgrid[@]}" ab demo-watches-50 --b=--scenario=by-label --pairs=6 --out demo/results 2>demo/last.log | tee demo/comparison.txt ||
  grep -q '^B is worse' demo/comparison.txt || { cat demo/last.log >&2; exit 1; }

echo "== Informers"
run demo-informers-50

if [[ $(id -u) == 0 ]]; then
  echo "== Pods on a real node, at 5 and at 50 a second, against a limit that is tight on purpose"
  for job in demo-pods-{5,50}; do
    run "$job"
  done
else
  echo "== Skipping node-density: a real node needs root. The page shows its jobs as never run"
fi
rm demo/last.log

echo "== prowgrid report demo/results"
"${prowgrid[@]}" report demo/results --out demo/report.html
echo "The grid: file://$PWD/demo/report.html"
echo "The A/B:  file://$PWD/demo/results/ab/1/report.html"
