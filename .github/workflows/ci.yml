name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    # The drivers and darktable's programs are Debian 12's.
    container: golang:1.26-bookworm
    timeout-minutes: 30
    steps:
      - run: apt-get update -qq && apt-get install -y -qq bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  # These run on the real systems, which .ci/platforms can only emulate. CI is
  # emptied so that the tests which need more than a driver skip.
  arm64:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: CI='' CLKIT_TEST_DRIVER=pocl make test-all TESTFLAGS='-short -timeout=25m'

  # A hosted Mac has no GPU that OpenCL can use. Apple's own driver has a CPU
  # device on Intel's processors, and on Apple silicon PoCL stands in.
  macos:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15-intel, driver: apple }
          - { runner: macos-15, driver: pocl }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      CLKIT_TEST_DRIVER: ${{ matrix.driver }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - if: matrix.driver == 'pocl'
        run: |
          brew install pocl opencl-icd-loader
          {
            echo "CLKIT_LIBRARY=$(brew --prefix opencl-icd-loader)/lib/libOpenCL.dylib"
            echo "OCL_ICD_FILENAMES=$(brew --prefix pocl)/lib/libpocl.dylib"
            echo "SDKROOT=$(xcrun --show-sdk-path)"
          } >>"$GITHUB_ENV"
      - run: CI='' go test -count=1 -short -timeout=25m ./...

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      CLKIT_TEST_DRIVER: intel
    steps:
      # Golden files must arrive byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: opencl
          create-args: intel-opencl-rt khronos-opencl-icd-loader
          init-shell: none
      # The loader ignores its variables in an elevated process, so the driver goes in the registry.
      - shell: pwsh
        run: |
          $prefix = "$env:MAMBA_ROOT_PREFIX\envs\opencl"
          $driver = Get-ChildItem $prefix -Recurse -Filter intelocl64.dll | Select-Object -First 1
          reg add 'HKLM\SOFTWARE\Khronos\OpenCL\Vendors' /v $driver.FullName /t REG_DWORD /d 0 /f
          "$prefix\Library\bin", $driver.DirectoryName >> $env:GITHUB_PATH
      - run: CI='' go test -count=1 -short -timeout=25m ./...
