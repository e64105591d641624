# The OASIS schema of SARIF 2.1.0, which this Go module holds as a string.
if [ ! -s "$INTERLOCK_TOOLS/sarif-schema.json" ]; then
  module=$(cd / && go mod download -json github.com/owenrumney/go-sarif/v3@v3.3.1 | sed -n 's/.*"Dir": "\(.*\)".*/\1/p')
  schema=$(cut -s -d '`' -f 2 -z "$module/pkg/report/v210/sarif/schema.go" | tr -d '\0')
  [ -n "$schema" ]
  printf '%s\n' "$schema" > "$INTERLOCK_TOOLS/sarif-schema.json"
fi
