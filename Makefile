# Prow needs a newer Go than many machines have; the go command fetches this one.
export GOTOOLCHAIN := go1.27.3

GO  ?= go
BIN := bin
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/$(GOLANGCI_LINT_VERSION)/golangci-lint

.DEFAULT_GOAL := help
.PHONY: help build prowgrid generate verify test lint

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## put the programs in bin/
	$(GO) build -buildvcs=auto -ldflags='-s -w' -o $(BIN)/ ./cmd/...

prowgrid:
	@test -x $(BIN)/prowgrid || echo "Building prowgrid. The first build compiles Prow, which takes minutes." >&2
	@$(GO) build -buildvcs=auto -ldflags='-s -w' -o $(BIN)/ ./cmd/prowgrid

generate: prowgrid ## turn matrix/ and templates/ into jobs/
	@$(BIN)/prowgrid schema >/dev/null
	@$(BIN)/prowgrid generate

verify: prowgrid ## fail with a diff if jobs/ is not what generate would write
	@$(BIN)/prowgrid verify

# Vet is part of lint, and would take minutes again here.
test: build ## run every test, on real pods where this user may, and say what was skipped
	@$(MAKE) --no-print-directory cluster-setup || echo "The tests that need a cluster will be skipped." >&2
	PROWGRID_BIN='$(abspath $(BIN))' GO='$(GO)' hack/test.sh

lint: $(GOLANGCI_LINT) ## run golangci-lint and go vet
	$(GOLANGCI_LINT) run ./...
	$(GO) vet ./...

$(GOLANGCI_LINT):
	GOBIN='$(abspath $(@D))' $(GO) install -ldflags='-s -w' github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

include $(wildcard hack/make/*.mk)
