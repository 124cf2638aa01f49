#!/usr/bin/env bash
# Makes a package in .cache/npm/PLATFORM of each .cache/artifacts/marquetry.PLATFORM.node.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf .cache/npm
npx napi create-npm-dirs --npm-dir .cache/npm
for folder in .cache/npm/*; do
  addon=.cache/artifacts/marquetry.$(basename "$folder").node
  if [ -f "$addon" ]; then
    cp "$addon" LICENSE NOTICE "$folder"
    (cd "$folder" && npm pkg set 'files[]=NOTICE')
  else
    rm -r "$folder"
  fi
done
