version: "2"

run:
  tests: true
  build-tags: [crashpoints, long, secured, examples, deploy, keycloak]
  timeout: 30m
  allow-parallel-runners: true

linters:
  default: standard
  # rowserrcheck and sqlclosecheck are left out: they don't know that pgx.CollectRows and
  # pgx.ForEachRow close the rows and check their error.
  enable:
    - bodyclose
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - lll
    - misspell # with no locale, so British and American spellings both pass
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        # The folders of internal/ have an order, and each imports only those before it. So each of these rules
        # lists the folders that come before the one that it is named after. docs/contributing.md has their jobs.
        rail:
          files:
            - "**/internal/{infra,format}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/rail, desc: it comes later in the order of the folders}]
        store:
          files:
            - "**/internal/{infra,format,rail}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/store, desc: it comes later in the order of the folders}]
        access:
          files:
            - "**/internal/{infra,format,rail,store}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/access, desc: it comes later in the order of the folders}]
        intake:
          files:
            - "**/internal/{infra,format,rail,store,access}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/intake, desc: it comes later in the order of the folders}]
        batching:
          files:
            - "**/internal/{infra,format,rail,store,access,intake}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/batching, desc: it comes later in the order of the folders}]
        delivery:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/delivery, desc: it comes later in the order of the folders}]
        bank:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/bank, desc: it comes later in the order of the folders}]
        report:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery,bank}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/report, desc: it comes later in the order of the folders}]
        upkeep:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery,bank,report}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/upkeep, desc: it comes later in the order of the folders}]
        notify:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery,bank,report}/**"
            - "**/internal/upkeep/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/notify, desc: it comes later in the order of the folders}]
        config:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery,bank,report}/**"
            - "**/internal/{upkeep,notify}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/config, desc: it comes later in the order of the folders}]
        ops:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery,bank,report}/**"
            - "**/internal/{upkeep,notify,config}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/ops, desc: it comes later in the order of the folders}]
        web:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery,bank,report}/**"
            - "**/internal/{upkeep,notify,config,ops}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/web, desc: it comes later in the order of the folders}]
        dev:
          files:
            - "**/internal/{infra,format,rail,store,access,intake,batching,delivery,bank,report}/**"
            - "**/internal/{upkeep,notify,config,ops,web}/**"
            - "!$test"
          deny: [{pkg: example.com/settlebatch/internal/dev, desc: it comes later in the order of the folders}]

        infra:
          files: ["**/internal/infra/**", "!$test"]
          list-mode: lax
          allow: [example.com/settlebatch/internal/infra]
          deny: [{pkg: example.com/settlebatch/, desc: infra comes first and knows nothing of money}]
        no-database:
          files: ["**/internal/{format,rail}/**", "**/settlement/*.go", "!$test"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: this package only turns bytes into values and back}
            - {pkg: example.com/settlebatch/settlement/book, desc: this package needs no order book}
        consumer:
          files: ["**/consumer/*.go", "!$test"]
          list-mode: lax
          allow: [example.com/settlebatch/settlement$, example.com/settlebatch/internal/infra]
          deny: [{pkg: example.com/settlebatch/, desc: other teams build the consumer into their own programs}]
        front-ends:
          files: ["**/cmd/settlebatch/**", "**/internal/web/**", "!$test"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: a front end only parses and prints; call internal/ops}
            - {pkg: example.com/settlebatch/internal/infra/postgres, desc: call internal/ops}
            - {pkg: example.com/settlebatch/internal/store, desc: call internal/ops}
    errcheck:
      exclude-functions:
        # Text for people. Where it is data, the bufio.Writer's Flush or the file's Close is checked.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    lll:
      line-length: 120
      tab-width: 4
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
