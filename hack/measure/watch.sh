#!/usr/bin/env bash
# Takes the figures of docs/watch-load.md on the local cluster, and prints them as one Markdown table.
#
#   hack/measure/watch.sh [selectors] [informers] [slow] [list] [outage] [workers]      (default: all, about 9 minutes)
#
# It needs jq, `make build`, root for workers, and a quiet machine. Progress and `prowgrid compare` go to standard error.
set -euo pipefail

: "${BIN:=$(cd "$(dirname "$0")/../.." && pwd)/bin}"
: "${OUT:=$(mktemp -d)}" # keeps every run's artifacts
: "${RUNS:=6}" "${WATCHERS:=1000}" "${DURATION:=10s}" "${OUTAGE_DURATION:=18s}" "${LIST_OBJECTS:=2000}"
: "${UNCACHED_WATCHERS:=50}" # without the watch cache, each is a watch on etcd, and far dearer
export PATH="$BIN:$PATH" RUNS WATCHERS UNCACHED_WATCHERS DURATION OUTAGE_DURATION LIST_OBJECTS
parts=(selectors informers slow list outage workers)

# on NAME DEPLOYER-FLAGS... runs the lines on standard input against a new cluster. In them, `load FOLDER FLAGS...` is one run.
on() {
  local name=$1
  shift
  echo "== $name" >&2
  rm -rf "${OUT:?}/$name"
  {
    cat <<'SH'
set -eu
load() { folder=$1; shift; kubetest2-tester-watch-load --artifacts="$ARTIFACTS/$folder" --duration="$DURATION" "$@"; }
SH
    cat
  } >"$OUT/$name.sh"
  SCRIPT=$OUT/$name.sh kubetest2-local --up --down --artifacts="$OUT/$name" --rundir="$OUT/rundir" '--pre-test-cmd=sh,$SCRIPT' "$@" >&2
}

# row LABEL TEXT RUN... adds a table row. In TEXT, \(of(NAME; DIGITS)) is a figure's median over the runs.
row() {
  local label=$1 text=$2
  shift 2
  jq -rs --arg row "$label" '
    def values($name): [.[].figures[] | select(.name == $name) | .value // error("\($name) is absent: \(.absent)")];
    def of($name; $digits):
      pow(10; $digits) as $scale | values($name) | sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 * $scale | round / $scale;
    def spread($name): "\(of($name + "_p50_ms"; 0)) / \(of($name + "_p90_ms"; 0)) / \(of($name + "_p99_ms"; 0))";
    "| \($row) | \(of("apiserver_cpu_cores"; 2)) | \(of("delivery_p50_ms"; 1)) / \(of("delivery_p99_ms"; 1)) "
      + "| \(values("events_missed") | add) of \(values("events_expected") | add) | '"$text"' |"
  ' "${@/%//watch-load.json}" >>"$OUT/table.md"
}

# verdict SIDE says what `prowgrid compare` makes of the server's CPU there, against by-name.
verdict() {
  local sides=("$OUT/selectors/by-name" "$OUT/selectors/$1")
  prowgrid compare "${sides[@]}" >&2 || (($? == 1))
  { prowgrid compare -o json "${sides[@]}" || (($? == 1)); } | jq -r '
    .verdict as $all | .metrics[] | select(.name == "apiserver_cpu_seconds")
    | "Server CPU is \(.ratio * 100 | round / 100) times the first row: `\(.verdict)`, p = \(.p * 1000 | round / 1000). Overall: `\($all)`"'
}

selectors() {
  # The first run only warms the server. The sides then take turns, so that drift reaches all alike.
  on selectors --control-plane-only <<'SH'
load warm-up --watchers="$WATCHERS" --duration=3s
for run in $(seq "$RUNS"); do
  load "by-name/$run" --watchers="$WATCHERS"
  load "by-label/$run" --watchers="$WATCHERS" --scenario=by-label
  load "again/$run" --watchers="$WATCHERS"
done
SH
  local label again
  label=$(verdict by-label)
  again=$(verdict again)
  row "\`by-name\`, $RUNS runs" 'The server used \(of("apiserver_cpu_seconds"; 2)) CPU s, and the tester \(of("tester_cpu_seconds"; 2))' "$OUT/selectors/by-name/"*
  row "\`by-label\`, $RUNS runs" "$label" "$OUT/selectors/by-label/"*
  row "\`by-name\` again, $RUNS runs" "$again" "$OUT/selectors/again/"*
}

informers() {
  on informers --control-plane-only <<'SH'
load cluster-wide --scenario=cluster-wide
load scoped --scenario=scoped
SH
  local scenario
  for scenario in cluster-wide scoped; do
    row "\`$scenario\`" '\(of("reconciles_per_change"; 1)) reconciles a change, \(of("reconciles_wasted"; 0)) wasted; \(of("received_bytes"; 0) / 1e5 | round / 10) MB received; \(of("informer_cache_objects"; 0)) objects in each cache' \
      "$OUT/informers/$scenario"
  done
}

slow() {
  on slow-on --control-plane-only <<<'load run --scenario=slow-watcher --watchers="$WATCHERS"'
  on slow-off --control-plane-only --watch-cache=false --compaction-interval=2s <<<'load run --scenario=slow-watcher --watchers="$UNCACHED_WATCHERS"'
  local cache
  for cache in on "off, $UNCACHED_WATCHERS watchers, compacting every 2 s"; do
    row "\`slow-watcher\`, cache $cache" '\(of("slow_watches_dropped"; 0)) dropped, \(of("slow_watches_expired"; 0)) given 410, \(of("slow_relists"; 0)) relisted, \(of("slow_watchers_in_wrong_state"; 0)) in a wrong state. Healthy p99: \(of("delivery_before_stall_p99_ms"; 1)) ms before the stall, \(of("delivery_after_stall_p99_ms"; 1)) ms after' \
      "$OUT/slow-${cache%%,*}/run"
  done
}

list() {
  local run='load run --scenario=list --objects="$LIST_OBJECTS" --watchers="$UNCACHED_WATCHERS"' cache
  on list-on --control-plane-only <<<"$run"
  on list-off --control-plane-only --watch-cache=false <<<"$run"
  for cache in on off; do
    row "\`list\`, cache $cache, $UNCACHED_WATCHERS watchers" 'p50 / p90 / p99 in ms: cached \(spread("list_cached")), consistent \(spread("list_consistent")), paged \(spread("list_paged")), streamed \(spread("list_streamed")). Server memory grew from \(of("apiserver_memory_at_0pct_mib"; 0)) to \(of("apiserver_memory_at_100pct_mib"; 0)) MiB' \
      "$OUT/list-$cache/run"
  done
}

outage() {
  on outage --control-plane-only <<<'load run --scenario=outage --watchers="$WATCHERS" --duration="$OUTAGE_DURATION"'
  row '`outage`' '\(of("errors_5xx"; 0)) replies of 5xx and \(of("errors_429"; 0)) of 429; \(of("retry_after_replies"; 0)) with `Retry-After`, \(of("retries_too_early"; 0)) retried early. Recovered in \(of("recovery_ms"; 0) / 100 | round / 10) s; \(of("writes_lost"; 0)) acknowledged writes lost' \
    "$OUT/outage/run"
}

workers() {
  on workers --watch-load-image <<<'load run --watchers="$WATCHERS" --workers=2'
  row '`by-name`, 2 workers' 'Delivery times are right to within \(of("clock_error_ms"; 1)) ms' "$OUT/workers/run"
}

(($# > 0)) || set -- "${parts[@]}"
for part; do
  [[ " ${parts[*]} " == *" $part "* ]] || { echo "usage: $0 [PART...], where a part is one of: ${parts[*]}" >&2 && exit 2; }
done
for program in jq prowgrid kubetest2-local kubetest2-tester-watch-load; do
  command -v "$program" >/dev/null || { echo "$program is not on PATH or in $BIN: install jq, and run make build" >&2 && exit 1; }
done
mkdir -p "$OUT"
printf '%s\n' '| Run | API server, cores | Delivery p50 / p99, ms | Events missed | It showed |' '|---|---|---|---|---|' >"$OUT/table.md"
# The rows taken so far are printed even if a later part fails.
trap 'cat "$OUT/table.md"; echo "Artifacts are in $OUT" >&2' EXIT
for part; do
  "$part"
done
