# shellcheck shell=bash
# Formatting, layers, static analysis and shell checks. Sourced by ./dev.

is_shell_script() {
  [[ $1 == *.sh ]] || head -c 40 "$1" | grep -qE '^#!.*[/ ](ba)?sh$'
}

# Prints only if the file has a problem, and in one piece: several of these run at once.
tidy_one() {
  local output
  output=$(clang-tidy-19 -p build --quiet --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wthread-safety "$1" 2>&1) && return
  grep -v ' warnings\? generated\.$' <<<"$output"
  return 1
}

# lint_files [FILE...]: by default, every file that git does not ignore. The build must be configured.
lint_files() {
  local files=("$@") file sources=() compiled=() scripts=() status=0
  (($# > 0)) || mapfile -t -d '' files < <(git ls-files -z --cached --others --exclude-standard)
  for file in "${files[@]}"; do
    if [[ ! -f $file ]]; then
      (($# == 0)) || die "$file is not a file"
    elif [[ $file =~ \.(c|cpp|h)$ ]]; then
      sources+=("$file")
      # Headers are checked through the files that include them.
      if grep -qF "\"file\": \"$PWD/$file\"" build/compile_commands.json; then compiled+=("$file"); fi
    elif is_shell_script "$file"; then
      scripts+=("$file")
    fi
  done

  note "clang-format: ${#sources[@]} files; shellcheck: ${#scripts[@]}; clang-tidy: ${#compiled[@]}"
  ((${#sources[@]} == 0)) || clang-format-19 --dry-run --Werror "${sources[@]}" || status=1
  ((${#scripts[@]} == 0)) || shellcheck --external-sources "${scripts[@]}" || status=1
  ((${#sources[@]} == 0)) || tools/check_layers.sh || status=1
  if ((${#compiled[@]} > 0)); then
    export -f tidy_one
    # shellcheck disable=SC2016 # for the inner shell
    printf '%s\0' "${compiled[@]}" | xargs -0 -n 1 -P "$(job_count)" bash -c 'tidy_one "$1"' bash || status=1
  fi
  return "$status"
}
