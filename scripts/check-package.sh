#!/usr/bin/env bash
# Lints the packed package, its declarations and the release workflow. Needs a build, and actionlint or micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tarball=$scratch/$(npm pack --ignore-scripts --silent --pack-destination "$scratch")
npx publint --strict "$tarball"
npx attw "$tarball" --format ascii

tools=$PWD/.cache/tools/actionlint
PATH=$PATH:$tools/bin
command -v actionlint >/dev/null || micromamba create -y -q -p "$tools" -c conda-forge actionlint
actionlint .github/workflows/*.yml
