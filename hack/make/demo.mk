.PHONY: demo demo-picture

demo: build cluster-setup ## run both suites on the local cluster, compare, and write demo/report.html
	@BIN=$(BIN) hack/demo.sh

demo-picture: ## retake docs/images/report.png from the last demo's page
	@test -f demo/report.html || { echo "there is no demo/report.html; run make demo first" >&2; exit 1; }
	profile=$$(mktemp -d) && trap 'rm -rf "$$profile"' EXIT && \
	chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync \
		$$([ "$$(id -u)" = 0 ] && echo --no-sandbox) --user-data-dir="$$profile" --hide-scrollbars --window-size=1100,900 \
		--screenshot=docs/images/report.png "file://$(CURDIR)/demo/report.html#figure=startup_p99_ms"
