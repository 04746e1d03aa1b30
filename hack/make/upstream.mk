.PHONY: test-upstream

# The tests that hold us to upstream's programs and files. Elsewhere they skip without them.
UPSTREAM_TESTS := Upstream TestInfra SIGNodesJobs NodeTestersProbe The2023Grid DesignExample TheExample RunsThatProwWrote
space := $(subst ,, )
either = $(subst $(space),|,$(strip $(1)))

test-upstream: build cluster-setup ## run the tests that need upstream's programs and files, and fail on a skip; CONTRIBUTING.md lists the variables
	PATH='$(abspath $(BIN)):$(UPSTREAM_BIN)':"$$PATH" PROWGRID_BIN='$(abspath $(BIN))' PROWGRID_REQUIRE_CLUSTER=1 NO_SKIPS=1 GO='$(GO)' \
		hack/test.sh -count=1 -run '$(call either,$(UPSTREAM_TESTS))' $(if $(WITHOUT),-skip 'TablesOfUpstream/^($(call either,$(WITHOUT)))$$') ./...
	$(if $(WITHOUT),@echo 'Not checked: the flag tables of $(WITHOUT)')
