.PHONY: cluster-setup image kubetest2-local test-runtimes

# The tests also run 1.25, whose kubelet has the fault that the ConfigMap check looks for.
OLD_KUBERNETES := 1.25.3
IMAGE ?= localhost/prowgrid/watch-load:local

kubetest2-local:
	@$(GO) build -ldflags='-s -w' -o $(BIN)/ ./cmd/kubetest2-local

cluster-setup: kubetest2-local ## install what the local cluster lacks, saying first what that is
	@if [ "$$(uname)" = Linux ]; then \
		$(BIN)/kubetest2-local setup && $(BIN)/kubetest2-local setup --control-plane-only --kubernetes-version=$(OLD_KUBERNETES); \
	else echo "setup: skipping the local cluster, which needs Linux" >&2; fi

image: build ## write the watch-load workers' image, named IMAGE, to bin/watch-load.tar
	$(BIN)/kubetest2-local image --tester=$(BIN)/kubetest2-tester-watch-load --name='$(IMAGE)' --output=$(BIN)/watch-load.tar

test-runtimes: build cluster-setup ## start pods on the containerd or CRI-O in each folder of RUNTIMES, as root
	@test -n '$(RUNTIMES)' || { echo "Name the folders, as in: make test-runtimes RUNTIMES='containerd-2.4/bin cri-o-1.34/bin'" >&2; exit 2; }
	PROWGRID_BIN='$(abspath $(BIN))' PROWGRID_RUNTIME_DIRS='$(abspath $(RUNTIMES))' PROWGRID_REQUIRE_CLUSTER=1 \
		$(GO) test -v -count=1 -parallel=1 -vet=off -ldflags='-s -w' -timeout=90m -run '^TestOtherRuntimes' ./e2e/internal/deployer/local
