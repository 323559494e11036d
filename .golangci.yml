version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [superceded]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        only-repo-knows-go-git:
          files: ["!**/gitstore/repo/**"]
          deny:
            - pkg: github.com/go-git
              desc: go through gitstore/repo
        only-provider-knows-the-sdks:
          files: ["!**/internal/measuring/provider/**"]
          deny:
            - pkg: github.com/openai
              desc: only internal/measuring/provider imports the SDKs
            - pkg: github.com/anthropics
              desc: only internal/measuring/provider imports the SDKs
            - pkg: github.com/aws
              desc: only internal/measuring/provider imports the SDKs
        only-cmd-knows-provider:
          files: ["!**/cmd/**", "!**/internal/measuring/provider/**"]
          deny:
            - pkg: github.com/digline/digline-go/internal/measuring/provider
              desc: the SDKs compile slowly, so cmd hands providers in
        record-stands-alone:
          files: ["**/record/*.go", "!$test"]
          deny:
            - pkg: github.com/digline
              desc: record imports nothing of ours
            - pkg: os
              desc: record does no I/O
            - pkg: net
              desc: record does no I/O
        store-is-below-its-books:
          files: ["**/gitstore/**", "!$test"]
          deny:
            - pkg: github.com/digline/digline-go/register
              desc: register imports gitstore
            - pkg: github.com/digline/digline-go/ledger
              desc: ledger imports gitstore
        public-packages-are-below-the-product:
          files: ["**/gitstore/**", "**/register/**", "**/ledger/**", "**/migrate/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/digline/digline-go/internal/plumbing
          deny:
            - pkg: github.com/digline/digline-go/internal
              desc: public packages use only the plumbing under internal
        rules-need-no-network-and-no-git:
          files: ["**/internal/measuring/suite/**", "**/internal/measuring/check/**", "**/internal/gating/gate/**", "**/internal/gating/stats/**", "!$test"]
          deny:
            - pkg: net/http
              desc: rules are pure functions
            - pkg: os/exec
              desc: rules are pure functions
            - pkg: github.com/digline/digline-go/gitstore
              desc: rules are pure functions
            - pkg: github.com/digline/digline-go/internal/measuring/target
              desc: a target or judge is handed in
            - pkg: github.com/digline/digline-go/internal/measuring/runner
              desc: the runner imports the rules
        front-ends-are-on-top:
          files: ["!**/cmd/**", "!**/internal/frontend/**", "!$test"]
          deny:
            - pkg: github.com/digline/digline-go/internal/frontend
              desc: only front ends render, and only cmd starts one
  exclusions:
    presets: [std-error-handling]
    rules:
      # The JSON codec has tag options that staticcheck does not know.
      - linters: [staticcheck]
        text: "SA5008: .*embed"

formatters:
  enable: [gofmt]
