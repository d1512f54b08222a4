version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - intrange
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Imports point down. The layers stand here from the top, each with the folders that may import it.
    depguard:
      rules:
        commands:
          files: ["!$test", "!${base-path}/{cmd,bench,examples}/**"]
          deny:
            - pkg: github.com/clkit/clkit/cmd
            - pkg: github.com/clkit/clkit/examples
        generators:
          files: ["!$test", "!${base-path}/{cmd,bench,examples,internal/gen,internal/translate}/**"]
          deny:
            - pkg: github.com/clkit/clkit/internal/gen
            - pkg: github.com/clkit/clkit/internal/translate
        array:
          files: ["!$test", "!${base-path}/{cmd,bench,examples,internal/gen,internal/translate,array}/**"]
          deny:
            - pkg: github.com/clkit/clkit/array
        kernels:
          files: ["!$test", "!${base-path}/{cmd,bench,examples,internal/gen,internal/translate,array,kernels}/**"]
          deny:
            - pkg: github.com/clkit/clkit/kernels
        algo:
          files: ["!$test", "!${base-path}/{cmd,bench,examples,internal/gen,internal/translate,array,kernels,internal/algo}/**"]
          deny:
            - pkg: github.com/clkit/clkit/internal/algo
        tune-and-work:
          files: ["!$test", "!${base-path}/{cmd,bench,examples,internal/gen,internal/translate,array,kernels,internal/algo,internal/tune,work}/**"]
          deny:
            - pkg: github.com/clkit/clkit/internal/tune
            - pkg: github.com/clkit/clkit/work
        compute:
          files: ["!$test", "!${base-path}/{cmd,bench,examples,internal/gen,internal/translate,array,kernels,internal/algo,internal/tune,work,compute,internal/testenv}/**"]
          deny:
            - pkg: github.com/clkit/clkit/compute
        # At the bottom it is shorter to say what a layer may import from this module.
        cache:
          files: ["!$test", "${base-path}/cache/**"]
          list-mode: lax
          deny: &module [{pkg: github.com/clkit/clkit}]
          allow:
            - github.com/clkit/clkit/cache
            - github.com/clkit/clkit/internal/bridge/hook
            - github.com/clkit/clkit/internal/sharedfile
            - github.com/clkit/clkit/internal/tempfile
        driver:
          files: ["!$test", "${base-path}/internal/driver/**"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/clkit/clkit/internal/bitcode
            - github.com/clkit/clkit/internal/cl$
            - github.com/clkit/clkit/internal/dl
            - github.com/clkit/clkit/internal/ptxas
            - github.com/clkit/clkit/internal/spirv
        cl:
          files: ["!$test", "${base-path}/internal/{cl,bitcode,dl,ptxas,sharedfile,spirv,tempfile}/**"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/clkit/clkit/internal/dl
  exclusions:
    rules:
      # Examples close as users do.
      - path: example_test\.go$
        linters: [errcheck]
        source: "defer .*\\.Close\\(\\)"
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
