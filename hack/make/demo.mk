.PHONY: demo test-demo

demo: build cluster-setup ## run both suites on the local cluster, and write the grid's page and an A/B's in demo/
	@BIN=$(BIN) hack/demo.sh

test-demo: demo ## check in a browser that both pages name the demo's change; pictures of them go to demo/pictures
	PROWGRID_REQUIRE_BROWSER=1 PROWGRID_DEMO='$(CURDIR)/demo' PROWGRID_SCREENSHOTS='$(CURDIR)/demo/pictures' \
		$(GO) test -count=1 -run TestDemoPages ./e2e/internal/results/report
