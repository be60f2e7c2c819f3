#!/usr/bin/env bash
# Checks the includes of the sources under ROOT against a table of layers, whose head explains its form.
#
#   check_layers.sh [ROOT [TABLE]]
set -euo pipefail
tools=$(dirname "$(realpath "$0")")
table=$(realpath "${2:-$tools/layers.txt}")
cd "${1:-$tools/..}"

mapfile -t tops < <(sed -nE 's|^([^#/[:space:]]+).*|\1|p' "$table" | sort -u)
mapfile -t sources < <(find "${tops[@]}" -name '*.h' -o -name '*.cpp' | sort)

awk '
  function complain(text) {
    print FILENAME ":" FNR ": " text
    failed = 1
  }
  function rowOf(path) {
    while (sub(/\/[^\/]*$/, "", path))
      if (path in isRow)
        return path
    return ""
  }

  NR == FNR {
    if ($0 ~ /^[ \t]*(#|$)/)
      next
    isRow[$1]
    allowed[$1] = " " $1 " "
    for (i = 2; i <= NF; ++i)
      if ($i ~ /^!/)
        banned[$1, substr($i, 2)]
      else if ($i in isRow)
        allowed[$1] = allowed[$1] allowed[$i]
      else if ($i ~ /\.h$/)
        allowed[$1] = allowed[$1] $i " "
      else
        complain($i " is no earlier row")
    next
  }

  /^[ \t]*#[ \t]*include[ \t]*["<]/ && (row = rowOf(FILENAME)) != "" {
    match($0, /["<][^">]*/)
    spelt = substr($0, RSTART, RLENGTH)
    header = substr(spelt, 2)
    for (ban in banned) {
      split(ban, parts, SUBSEP)
      if (index(FILENAME, parts[1] "/") == 1 && index(spelt, parts[2]) == 1)
        complain(parts[1] " may not include " spelt ">")
    }
    isOurs = rowOf(header) != "" || (spelt ~ /^"/ && header ~ /\//)
    if (isOurs && !index(allowed[row], " " header " ") && !(rowOf(header) != "" && index(allowed[row], " " rowOf(header) " ")))
      complain(row " may not include " header)
  }

  END { exit failed }
' "$table" "${sources[@]}"
