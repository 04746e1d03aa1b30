#!/usr/bin/env bash
# Takes the runtimes' figures in docs/local-cluster.md, and prints them as a Markdown table.
# It needs jq, `make build`, root and a quiet machine. PROWGRID_CONTAINERD2_DIR and PROWGRID_CRIO_DIR each add a row.
set -euo pipefail

: "${BIN:=$(cd "$(dirname "$0")/../.." && pwd)/bin}" "${OUT:=$(mktemp -d)}" "${RUNS:=2}"
export PATH="$BIN:$PATH"

# row NAME FLAGS... runs the pause workload on one cluster, and prints each figure's range over the runs.
row() {
  local out=$OUT/$1
  shift
  local cluster=(kubetest2-local --rundir="$out/rundir")
  "${cluster[@]}" --up --artifacts="$out/cluster" "$@" >&2
  for run in $(seq "$RUNS"); do
    "${cluster[@]}" --artifacts="$out/$run" --test=node-density -- --pods-per-node=30 --startup-limit=0 >&2 || true
  done
  "${cluster[@]}" --down --artifacts="$out/down" >&2
  jq -rs '
    def range_of($name; $scale):
      [.[].figures[] | select(.name == $name) | .value * $scale | round] | unique | [first, last] | unique | join("–");
    if all(.finished) | not then error("a run did not finish") else . end
    | "| \(.[0].cluster.nodes[0].runtime) | \(range_of("startup_p50_ms"; 1)) | \(range_of("startup_p99_ms"; 1))"
      + " | \(range_of("runtime_cpu_cores"; 1000)) | \(range_of("runtime_memory_mib"; 1)) | \(range_of("pods_memory_mib"; 1)) |"
  ' "$out"/*/node-density.json
}

echo "| Runtime | Start-up p50, ms | p99, ms | Runtime, millicores | Runtime, MiB | Pods, MiB |"
echo "|---|---|---|---|---|---|"
row containerd
[ -z "${PROWGRID_CONTAINERD2_DIR:-}" ] || row containerd2 --runtime-bin-dir="$PROWGRID_CONTAINERD2_DIR"
[ -z "${PROWGRID_CRIO_DIR:-}" ] || row crio --runtime=crio --runtime-bin-dir="$PROWGRID_CRIO_DIR"
