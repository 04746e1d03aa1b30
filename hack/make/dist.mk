.PHONY: dist

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

dist: ## write an archive for each of PLATFORMS, and their checksums, into dist/
	GO='$(GO)' hack/dist.sh '$(VERSION)' $(PLATFORMS)
