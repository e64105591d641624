//go:build e2e

package etcdmigrate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

func sample(t *testing.T, path string) string {
	return filepath.Join(need.Checkout(t), "modules/internal/migrate", path)
}

func TestTheDigestIsAsDocumented(t *testing.T) {
	s := solo(t)
	s.set(pairs{"/a-b": "", "/a/z": "v"})
	const length = "\x00\x00\x00\x00\x00\x00\x00"
	want := sha256.Sum256([]byte(length + "\x04/a/z" + length + "\x01v" + length + "\x04/a-b" + length + "\x00"))
	same(t, "the digest", hex.EncodeToString(want[:]), s.run("migrated").changed().Digest)
}

func TestABackupOfVersion1IsRestored(t *testing.T) {
	s := solo(t)
	r := s.run("restored", options{"backup": sample(t, "backup/testdata/version1-v2.jsonl")}).changed().warns("is of cluster", "users or roles")
	same(t, "restored and expired", []int{4, 1}, []int{r.Restored, r.Expired})
	s.wantV2(pairs{"/app/config": "{\"size\": 3}\n", "/app/empty": "", "/session/id": "42"})
	same(t, "the hidden key", pairs{"/app/_lock": "held"}, s.DumpV2("/app/_lock"))
}

// The records are of another cluster, as after a restore from a v3 snapshot,
// which holds no v2 data.
func TestRecordsOfVersion1AreObeyed(t *testing.T) {
	s := solo(t)
	text, err := os.ReadFile(sample(t, "testdata/version1.json"))
	if err != nil {
		t.Fatal(err)
	}
	var records []struct {
		Key   string
		Value json.RawMessage
	}
	if err := json.Unmarshal(text, &records); err != nil {
		t.Fatal(err)
	}
	for _, record := range records {
		if strings.Contains(record.Key, "/finished") {
			s.putV3(record.Key, string(record.Value))
		}
	}
	s.putV3("/app/config", "copied")
	s.putV3("/app/same", "was there before")
	app := options{"prefixes": "/app", "exclude": "/app/tenant"}

	r := s.look("migrated", app).unchanged()
	same(t, "the result", []any{true, 5, int64(14), true, "5c1f"}, []any{r.Finished, r.Keys, r.V2Index, r.NeedRestart, r.Digest[:4]})
	s.SetV2("/app/new", "x")
	s.look("migrated", app).fails("written_since", `"/app/new"`)
	s.run("reset", app, options{"force": true}, s.newBackup()).changed().warns("/var/backups/replaced.jsonl on etcd-1")
	s.wantV3(pairs{"/app/same": "was there before"})

	s.putV3("/interlock/etcd_migrate/migrations/x", `{"version":2,"state":{}}`)
	s.look("migrated").fails("version 2", "newer release")
}
