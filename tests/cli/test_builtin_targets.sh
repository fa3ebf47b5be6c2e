#!/bin/bash
# The built-in targets are what the plugin derives from LLVM. If not, run scripts/derive-targets.
set -euo pipefail
[ -f "$RALAB_BUILD/ralab-llvm.so" ] && command -v "llc-$(<.llvm-version)" >/dev/null || exit 77
derived=$(mktemp -d)
trap 'rm -rf "$derived"' EXIT
scripts/derive-targets "$derived"
diff -rq src/target/builtin "$derived"
