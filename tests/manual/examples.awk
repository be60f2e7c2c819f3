# Turns the diff blocks of docs/rules.md into one program. Its argument is a rule and "faulty" or "fixed".

BEGIN { print "#include \"tests/manual/prelude.h\"" }
/^### `/ { rule = $2; gsub(/`/, "", rule) }
/^```diff$/ { inside = 1; faulty = fixed = ""; next }
inside && /^```$/ {
  inside = 0
  cases = cases sprintf("if (name == \"%s faulty\") return runExample([] {\n%s});\n", rule, faulty)
  cases = cases sprintf("if (name == \"%s fixed\") return runExample([] {\n%s});\n", rule, fixed)
}
inside && !/^\+/ { faulty = faulty substr($0, 2) "\n" }
inside && !/^-/ { fixed = fixed substr($0, 2) "\n" }
END { print "int main(int, char** arguments) {\nconst std::string name = arguments[1];\n" cases "return 2;\n}" }
