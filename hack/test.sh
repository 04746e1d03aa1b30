#!/usr/bin/env bash
# Runs every test. Shows each package's result, all that a failing package said, and why each skipped test was skipped.
set -euo pipefail
cd "$(dirname "$0")/.."

# Arguments replace ./..., and NO_SKIPS=1 makes a skip a failure.
"${GO:-go}" test -v -vet=off -ldflags='-s -w' -timeout=25m "${@:-./...}" 2>&1 | awk -v no_skips="${NO_SKIPS:-}" '
  /^=== (RUN|CONT|NAME|PAUSE)/ { test = $3; next }
  /^ *--- PASS/                { passed++; next }
  /^ *--- SKIP/                { skipped++; skips = skips "skipped " $3 ":" said[$3] "\n"; next }
  /^ *--- FAIL/                { failed++ }
  /^(ok|FAIL)[ \t]/            { if ($1 == "FAIL") printf "%s", held; print; held = ""; fflush(); next }
  /^\? /                       { next }
                               { held = held $0 "\n"; said[test] = $0; sub(/^ *[^ ]*\.go:[0-9]+:/, "", said[test]) }
  END                          { printf "%s%s%d passed, %d failed, %d skipped\n", held, skips, passed, failed, skipped
                                 exit no_skips && skipped }'
