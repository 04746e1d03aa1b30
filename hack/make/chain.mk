.PHONY: test-chain

PROW_CONTROLLERS ?= .tools/prow
prow_programs := cmd/prow-controller-manager cmd/crier cmd/horologium test/integration/cmd/fakegcsserver

# They need more modules than we do. A copy of go.mod takes those, so that ours does not move and the build cache still serves.
$(PROW_CONTROLLERS)/prowjob-crd.yaml: go.mod
	mkdir -p '$(@D)' && cp go.mod go.sum '$(@D)'
	$(GO) build -modfile='$(@D)/go.mod' -mod=mod -ldflags='-s -w' -o '$(@D)/' $(addprefix sigs.k8s.io/prow/,$(prow_programs))
	cat "$$($(GO) list -m -f '{{.Dir}}' sigs.k8s.io/prow)/config/prow/cluster/prowjob-crd/prowjob_customresourcedefinition.yaml" >'$@'

test-chain: build cluster-setup $(PROW_CONTROLLERS)/prowjob-crd.yaml ## run one job from its spec to its report, under Prow's plank and crier; as root
	PROWGRID_BIN='$(abspath $(BIN))' PROWGRID_PROW_CONTROLLERS='$(abspath $(PROW_CONTROLLERS))' PROWGRID_REQUIRE_CLUSTER=1 \
		$(GO) test -v -count=1 -vet=off -ldflags='-s -w' -timeout=20m -run '^TestWholeChain$$' ./e2e/internal/deployer/vm
