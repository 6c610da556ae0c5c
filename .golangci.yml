version: "2"

run:
  tests: true
  build-tags: [crashpoints, secured, examples]
  timeout: 30m
  allow-parallel-runners: true

linters:
  default: standard
  # rowserrcheck and sqlclosecheck are left out: they don't know that pgx.CollectRows and
  # pgx.ForEachRow close the rows and check their error.
  enable:
    - bodyclose
    - durationcheck
    - errorlint
    - gocritic
    - misspell # with no locale, so British and American spellings both pass
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        # Text for people. Where it is data, the bufio.Writer's Flush or the file's Close is checked.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: error-return
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
  exclusions:
    rules:
      # A test's helper may be more general than its callers need.
      - path: _test\.go
        linters: [unparam]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [example.com/settlebatch]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
