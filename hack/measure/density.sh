#!/usr/bin/env bash
# Takes the figures of docs/node-density.md on the local cluster, and prints them as Markdown tables.
#
#   hack/measure/density.sh [links] [burst]      (default: both, about 15 minutes)
#
# It needs jq, `make build`, root for links, and a quiet machine. Progress goes to standard error.
# Flags in CLUSTER_FLAGS, such as --runtime=crio, go to the cluster of links.
set -euo pipefail

: "${BIN:=$(cd "$(dirname "$0")/../.." && pwd)/bin}"
: "${OUT:=$(mktemp -d)}" # keeps every run's artifacts
: "${LINKS_PODS:=4}" "${LINKS_HOLD:=1m}" "${LINKS_RUNS:=2}" "${CLUSTER_FLAGS:=}"
: "${BURST_RUNS:=2}"
export PATH="$BIN:$PATH"

# cluster NAME ARGS... runs the deployer. Whether a run counts is judged from its result, since some are meant to fail.
cluster() {
  local name=$1
  shift
  echo "== $name" >&2
  rm -rf "${OUT:?}/$name"
  kubetest2-local --up --down --artifacts="$OUT/$name" --rundir="$OUT/rundir" "$@" >&2 || true
}

# row LABEL CELLS RUN... prints a table row. CELLS is jq: `of(NAME; DIGITS)` is a figure, or its range over the runs.
row() {
  local label=$1 cells=$2
  shift 2
  jq -rs --arg row "$label" '
    def of($name; $digits):
      pow(10; $digits) as $scale
      | [.[].figures[] | select(.name == $name) | .value // error("\($name) is absent: \(.absent)") | . * $scale | round / $scale]
      | if min == max then "\(min)" else "\(min) to \(max)" end;
    def verdict($case): [.[].cases[] | select(.name == $case) | if .failure then "fails" else "passes" end] | unique | join(" or ");
    if all(.[]; .finished) then "| \($row) | \(['"$cells"'] | join(" | ")) |" else error("a run of \($row) did not finish") end
  ' "${@/%//node-density.json}"
}

links() {
  echo '| Namespaces | Service links | Millicores a pod | Kubelet, cores | Runtime, cores |'
  echo '|---|---|---|---|---|'
  local each namespaces links run
  for each in 1,true 4,true 1,false; do
    IFS=, read -r namespaces links <<<"$each"
    for run in $(seq "$LINKS_RUNS"); do
      # shellcheck disable=SC2086 # CLUSTER_FLAGS is several words
      cluster "links-$each/$run" $CLUSTER_FLAGS --test=node-density -- --services=3000 --probe-period=10s \
        --pods-per-node="$LINKS_PODS" --hold="$LINKS_HOLD" --namespaces="$namespaces" --service-links="$links"
    done
    row "$namespaces | $([[ $links == true ]] && echo on || echo off)" \
      'of("pod_cpu_millicores"; 1), of("kubelet_cpu_cores"; 3), of("runtime_cpu_cores"; 3)' "$OUT/links-$each/"*
  done
}

burst() {
  cat >"$OUT/scheduler.yaml" <<'YAML'
profiles:
  - schedulerName: default-scheduler
  - schedulerName: most-allocated
    pluginConfig: &most-allocated
      - name: NodeResourcesFit
        args: {scoringStrategy: {type: MostAllocated}}
  - schedulerName: most-allocated-only
    plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}]}}
    pluginConfig: *most-allocated
YAML
  # Each is PROFILE,PODS,RATE. The paced one shows what the profile does when the scheduler's cache cannot be behind.
  local bursts=(default-scheduler,32, most-allocated,32, most-allocated,32,5 most-allocated-only,32, most-allocated-only,320,)
  local each profile pods rate run
  # One cluster serves every run: each removes its pods, and so leaves the nodes empty.
  for each in "${bursts[@]}"; do
    IFS=, read -r profile pods rate <<<"$each"
    for run in $(seq "$BURST_RUNS"); do
      echo "kubetest2-tester-node-density --artifacts=\"\$ARTIFACTS/$each/$run\" --workload=burst --pods=$pods ${rate:+--rate=$rate}" \
        "--cpu-request=$((32000 / pods))m --scheduler-name=$profile --expect-packed >/dev/null || true"
    done
  done >"$OUT/bursts.sh"
  SCRIPT=$OUT/bursts.sh cluster burst --control-plane-only --fake-nodes=10 --scheduler-config="$OUT/scheduler.yaml" '--pre-test-cmd=sh,$SCRIPT'
  echo "Ten fake nodes of 8 CPUs and 32Gi; the pods ask for 32 CPUs in all, and 10Mi each; runs of each: $BURST_RUNS."
  echo
  echo '| Profile | Pods | Nodes used | Nodes needed | p50 scheduling, ms | p99 scheduling, ms | Packing check |'
  echo '|---|---|---|---|---|---|---|'
  for each in "${bursts[@]}"; do
    IFS=, read -r profile pods rate <<<"$each"
    row "\`$profile\` | $pods at $([[ $rate ]] && echo "$rate a second" || echo once)" \
      'of("nodes_used"; 0), of("nodes_needed"; 0), of("scheduling_p50_ms"; 0), of("scheduling_p99_ms"; 0), verdict("Packing")' "$OUT/burst/$each/"*
  done
}

(($# > 0)) || set -- links burst
for part; do
  [[ $part =~ ^(links|burst)$ ]] || { echo "usage: $0 [links] [burst]" >&2 && exit 2; }
done
for program in jq kubetest2-local kubetest2-tester-node-density; do
  command -v "$program" >/dev/null || { echo "$program is not on PATH or in $BIN: install jq, and run make build" >&2 && exit 1; }
done
mkdir -p "$OUT"
for part; do
  printf '### %s\n\n' "$part"
  "$part"
  echo
done
echo "Artifacts are in $OUT" >&2
