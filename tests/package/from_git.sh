#!/usr/bin/env bash
# A clone of the last commit, built, installed and moved, outlives its checkout.
set -euo pipefail
source tests/package/common.sh

checkout=$work/checkout
git init --quiet "$checkout"
git -C "$checkout" pull --quiet --depth 1 "file://$PWD" HEAD
# Under .ci/run, this takes its objects from the main build's ccache.
CCACHE_BASEDIR=$checkout "$checkout/dev" build | tail -n 20
cmake --install "$checkout/build" --prefix "$work/installed" >/dev/null
rm -rf "$checkout"
mv "$work/installed" "$work/moved"
does_main_job "$work/moved"
echo "A build from git works."
