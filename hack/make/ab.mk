.PHONY: test-ab test-sweep

test-ab: build cluster-setup ## run both comparing presubmits to a verdict, against a loopback cloud
	PROWGRID_BIN='$(abspath $(BIN))' PROWGRID_AB_PAIRS=4 $(GO) test -count=1 -timeout=30m -v -run PresubmitsOwnCommand ./e2e/internal/run

test-sweep: build cluster-setup ## find a planted bad build, and this machine's pod capacity; needs a quiet machine
	PROWGRID_BIN='$(abspath $(BIN))' $(GO) test -count=1 -timeout=60m -v -tags=quiet -run ForReal ./e2e/internal/run
