.PHONY: test-ab ab-false-alarms

test-ab: build cluster-setup ## run both comparing presubmits to a verdict, against a loopback cloud
	PROWGRID_BIN='$(abspath $(BIN))' PROWGRID_AB_PAIRS=4 $(GO) test -count=1 -timeout=30m -v -run PresubmitsOwnCommand ./e2e/internal/run

ab-false-alarms: build cluster-setup ## compare like with like 20 times, beside a CPU load that comes and goes
	BIN=$(BIN) hack/measure/like-with-like.sh
