#!/usr/bin/env bash
# Usage: hack/dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
shift
rm -rf dist
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=prowgrid-$version-$os-$arch
  programs=(./cmd/prowgrid ./cmd/kubetest2-tester-*)
  [[ $os != linux ]] || programs+=(./cmd/kubetest2-local ./cmd/kubetest2-vm)
  echo "building $name" >&2
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch "${GO:-go}" build -trimpath -o "dist/$name/" \
    -ldflags="-s -w -X github.com/prowgrid/prowgrid/internal/version.release=$version" "${programs[@]}"
  cp -R LICENSE README.md docs "dist/$name/"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi | tee SHA256SUMS
