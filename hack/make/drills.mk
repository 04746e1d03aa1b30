.PHONY: drills

drills: build cluster-setup ## run each incident's stock job healthy and with its fault; DRILLS is a pattern that picks rows
	$(GO) run ./internal/drills -bin=$(BIN) -only='$(DRILLS)'
