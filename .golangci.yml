version: "2"
run:
  timeout: 15m
  build-tags: [quiet]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  settings:
    errcheck:
      # Progress and messages go to streams that we were handed; there is nowhere to report that they failed.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
