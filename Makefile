# Prow needs a newer Go than many machines have; the go command fetches this one.
export GOTOOLCHAIN := go1.27.3

GO  ?= go
BIN := bin

.DEFAULT_GOAL := help
.PHONY: help build generate verify test lint prowgrid

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## put the four programs in bin/
	$(GO) build -ldflags='-s -w' -o $(BIN)/ ./cmd/...

prowgrid:
	@$(GO) build -ldflags='-s -w' -o $(BIN)/ ./cmd/prowgrid

generate: prowgrid ## turn matrix/ and templates/ into jobs/
	@$(BIN)/prowgrid generate

verify: prowgrid ## fail with a diff if jobs/ is not what generate would write
	@$(BIN)/prowgrid verify

include $(wildcard hack/make/*.mk)
