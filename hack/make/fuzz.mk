.PHONY: fuzz

FUZZTIME ?= 2m

# Left to itself, Go spends up to a minute in shrinking each input that reaches new code.
fuzz: ## run every Fuzz test for FUZZTIME, and stop at the first finding
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=: read -r file name; do \
		$(GO) test -vet=off -run='^$$' -fuzz="^$${name#func }\$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=2s "./$${file%/*}" || exit; \
	done
