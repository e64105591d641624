package migrate

import (
	"encoding/json"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/etcd/api/v3/mvccpb"
)

// Clusters hold records like the sample's, so every field must keep its name and meaning.
func TestRecordsOfVersion1AreReadAndWrittenAlike(t *testing.T) {
	text, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	var samples []struct {
		Key   string
		Value json.RawMessage
	}
	if err := json.Unmarshal(text, &samples); err != nil {
		t.Fatal(err)
	}
	kinds := map[string]func() any{
		migrationsKey: func() any { return new(migration) },
		purgesKey:     func() any { return new(purge) },
		manifestsKey:  func() any { return new(manifestPart[entry]) },
		batchesKey:    func() any { return new(batchMarker) },
		lockKey:       func() any { return new(holder) },
	}
	for prefix, blank := range kinds {
		seen := false
		for _, sample := range samples {
			if !strings.HasPrefix(sample.Key, prefix) {
				continue
			}
			seen = true
			value := blank()
			if err := decodeRecord(&mvccpb.KeyValue{Key: []byte(sample.Key), Value: sample.Value}, value); err != nil {
				t.Fatal(err)
			}
			var want, got any
			_ = json.Unmarshal(sample.Value, &want)
			_ = json.Unmarshal(putJSON(sample.Key, value).ValueBytes(), &got)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-sample +written):\n%s", sample.Key, diff)
			}
		}
		if !seen {
			t.Errorf("there is no sample of %s", prefix)
		}
	}
}

func TestRecordsThatMayBeMisreadAreRefused(t *testing.T) {
	for value, want := range map[string]string{
		`{"version":2,"state":{}}`:                          "newer release",
		`{"version":1,"state":"runn`:                        "damaged",
		`{"state":"running","prefixes":["/"]}`:              "damaged",
		`{"version":1,"state":"paused","prefixes":["/"]}`:   "damaged",
		`{"version":1,"state":"running"}`:                   "damaged",
		`{"version":1,"state":"finished","prefixes":["/"]}`: "damaged",
	} {
		key := path.Join(migrationsKey, "x")
		_, err := parseRecords([]*mvccpb.KeyValue{{Key: []byte(key), Value: []byte(value)}}, 1)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v, want %q and the key", value, err, want)
		}
	}
}
