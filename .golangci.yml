version: "2"

run:
  build-tags: [chaos, dist, peers, walk]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bidichk # characters that make code read other than it runs
    - bodyclose # HTTP bodies left open
    - durationcheck # a duration multiplied by a duration
    - errorlint # comparisons that miss a wrapped error
    - gocheckcompilerdirectives # a mistyped //go: line, which is silently ignored
    - makezero # appending to a slice that was made with a length
    - nilnesserr # returning an error that is known to be nil
    - nolintlint # exemptions that are unexplained or no longer needed
    - rowserrcheck # a query's rows cut short unnoticed
    - wastedassign # a value that is never read
  settings:
    errorlint:
      errorf: false # %v is how a cause is kept from being unwrapped.
    nolintlint:
      require-explanation: true
      require-specific: true
    rowserrcheck:
      packages: [github.com/jmoiron/sqlx]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
