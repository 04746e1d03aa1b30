.PHONY: bench

PARTS ?= generate tests nodes density watch report

bench: build cluster-setup ## measure beside the peers; PARTS picks among generate, tests, nodes, density, watch and report
	$(GO) build -ldflags='-s -w' -o $(BIN)/bench/ ./internal/bench ./generator/internal/check/prow/loadonly
	$(BIN)/bench/bench $(filter-out report,$(PARTS))
	$(if $(filter report,$(PARTS)),$(GO) test -vet=off -run='^$$' -bench=. -benchtime=5x -v ./e2e/internal/results/report)
	$(if $(filter report,$(PARTS)),$(GO) test -vet=off -run='^$$' -bench=Calls -benchtime=1x -v ./e2e)
