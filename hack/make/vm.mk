.PHONY: test-vm

VM_IMAGE ?= .tools/vm

$(VM_IMAGE)/disk.raw:
	hack/vm/image.sh '$(VM_IMAGE)'

# As root, with QEMU and mmdebstrap.
test-vm: build cluster-setup $(VM_IMAGE)/disk.raw ## run generated jobs on an emulated VM with systemd; CRI-O comes from PROWGRID_CRIO_DIR
	@test -n "$$PROWGRID_CRIO_DIR" || echo "Only containerd will be run: set PROWGRID_CRIO_DIR to a folder with crio and pinns." >&2
	PROWGRID_BIN='$(abspath $(BIN))' PROWGRID_VM_IMAGE='$(abspath $(VM_IMAGE))' PROWGRID_REQUIRE_CLUSTER=1 \
		$(GO) test -v -count=1 -vet=off -ldflags='-s -w' -timeout=90m -run '^TestEmulated' ./e2e/internal/deployer/vm
