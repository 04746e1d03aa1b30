.PHONY: test-vm

VM_IMAGE ?= .tools/vm

$(VM_IMAGE)/disk.raw:
	hack/vm/image.sh '$(VM_IMAGE)'

$(VM_IMAGE)/arm64/disk.raw:
	hack/vm/image-arm64.sh '$(VM_IMAGE)/arm64'

# As root, with QEMU and mmdebstrap. CRI-O comes from PROWGRID_CRIO_DIR.
test-vm: build cluster-setup $(VM_IMAGE)/disk.raw $(VM_IMAGE)/arm64/disk.raw ## run generated jobs on emulated VMs, and a pod on arm64
	@test -n "$$PROWGRID_CRIO_DIR" || echo "Only containerd will be run: set PROWGRID_CRIO_DIR to a folder with crio and pinns." >&2
	PROWGRID_BIN='$(abspath $(BIN))' PROWGRID_VM_IMAGE='$(abspath $(VM_IMAGE))' PROWGRID_REQUIRE_CLUSTER=1 \
		$(GO) test -v -count=1 -vet=off -ldflags='-s -w' -timeout=90m -run '^TestEmulated' ./e2e/internal/deployer/vm
