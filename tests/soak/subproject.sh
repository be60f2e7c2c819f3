#!/usr/bin/env bash
# Compiles zesim inside another project; CI only configures it there.
exec tests/package/as_subproject.sh --build
