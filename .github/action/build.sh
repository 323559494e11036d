#!/usr/bin/env bash
# Builds digline and puts it on PATH. The job keeps its own Go and its settings: the suite may need them.
set -euo pipefail

# download_go unpacks the Go that go.mod names into the folder $1.
download_go() {
  local version system arch address sum
  version=$(awk '$1 == "go" { print $2 }' "$GITHUB_ACTION_PATH/go.mod")
  case $RUNNER_OS/$RUNNER_ARCH in
    Linux/X64) system=linux arch=amd64 ;;
    Linux/ARM64) system=linux arch=arm64 ;;
    macOS/X64) system=darwin arch=amd64 ;;
    macOS/ARM64) system=darwin arch=arm64 ;;
    *)
      echo "::error title=digline::install Go 1.21 or later in an earlier step"
      exit 1
      ;;
  esac
  address=https://dl.google.com/go/go$version.$system-$arch.tar.gz
  curl -fsSL --retry 3 "$address" >"$1/go.tar.gz"
  sum=$(curl -fsSL --retry 3 "$address.sha256")
  echo "$sum  $1/go.tar.gz" | if command -v sha256sum >/dev/null; then sha256sum -c -; else shasum -a 256 -c -; fi
  tar -xzf "$1/go.tar.gz" -C "$1"
}

# These last only as long as this script.
export CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-mod=readonly
unset GOOS GOARCH GOEXPERIMENT

# From 1.21 on, Go knows this setting, and fetches a newer toolchain by itself.
go=go
if [ "$(go -C "$GITHUB_ACTION_PATH" env GOTOOLCHAIN 2>/dev/null)" != auto ]; then
  folder=$(mktemp -d "$RUNNER_TEMP/digline-go.XXXXXX")
  download_go "$folder"
  unset GOROOT
  go=$folder/go/bin/go
fi

"$go" build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/digline-bin/" ./cmd/digline
echo "$RUNNER_TEMP/digline-bin" >>"$GITHUB_PATH"
