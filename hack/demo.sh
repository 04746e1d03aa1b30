#!/usr/bin/env bash
# Real runs of both suites on the local cluster, a comparison and the page, all in demo/.
set -euo pipefail
cd "$(dirname "$0")/.."

prowgrid=("${BIN:-bin}/prowgrid" -C hack/demo)
rm -rf demo
mkdir -p demo/before demo/after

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

# Runs the watch job six times, and links each run into the folder $1 as well.
run_side() {
  local side=$1 said
  shift
  for _ in 1 2 3 4 5 6; do
    said=$(run demo-watches-50 "$@")
    echo "$said"
    ln -s "../${said#* demo/}" "demo/$side/"
  done
}

echo "== 1,000 watchers, each selecting its ConfigMap by name"
run_side before
echo "== The same job after a harmless-looking change: they select by label"
run_side after -- --scenario=by-label

echo "== Informers"
run demo-informers-5
run demo-informers-50

if [[ $(id -u) == 0 ]]; then
  echo "== Pods on a real node, at 5 and at 50 a second, against a limit that is tight on purpose"
  for job in demo-{pods,configmaps}-{5,50}; do
    run "$job"
  done
else
  echo "== Skipping node-density: a real node needs root. The page shows its jobs as never run"
fi
rm demo/last.log

echo "== prowgrid compare demo/before demo/after"
# Status 1 is what the demo is after: the second side is worse.
"${prowgrid[@]}" compare demo/before demo/after | tee demo/comparison.txt || [[ -s demo/comparison.txt ]]

echo "== prowgrid report demo/results"
"${prowgrid[@]}" report demo/results --out demo/report.html
echo "Open file://$PWD/demo/report.html"
