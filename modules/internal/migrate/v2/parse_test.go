package v2

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// parse uses the smallest buffer, so that texts and escapes straddle its end.
func parse(answer string) (nodes []Node, err error) {
	p := &parser{in: bufio.NewReaderSize(strings.NewReader(answer), 16), visit: func(n Node, _ int, _ bool) error {
		nodes = append(nodes, n)
		return nil
	}}
	return nodes, p.answer(time.Time{})
}

const folderAnswer = `{"action":"get","node":{"key":"/d","dir":true,"expiration":"2030-01-01T00:00:00Z","ttl":5,"nodes":[` +
	`{"key":"/d/a","value":"1","expiration":"2031-01-01T00:00:00Z","modifiedIndex":7,"createdIndex":6},` +
	`{"key":"/d/e","dir":true,"modifiedIndex":8}],"modifiedIndex":5,"unknown":[{"x":null}]}}`

func TestKeysInheritTheirFoldersExpiry(t *testing.T) {
	early := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	want := []Node{
		{Key: "/d", Dir: true, OwnExpiry: early, Expiry: early},
		{Key: "/d/a", Value: "1", Index: 7, OwnExpiry: early.AddDate(1, 0, 0), Expiry: early},
		{Key: "/d/e", Dir: true, Expiry: early},
	}
	got, err := parse(folderAnswer)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAnAnswerThatIsCutOffIsNeverAShortListing(t *testing.T) {
	for i := range len(folderAnswer) {
		if _, err := parse(folderAnswer[:i]); err == nil {
			t.Errorf("a cut after %d bytes was accepted", i)
		}
	}
}

// etcd writes its answers with encoding/json.
func TestValuesAreReadAsTheyWereEncoded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{`\`, `"`, "ufffd", "\ufffd", "\xff", "<", "\x00", "\n", " ", "a", "😀", "}"}
	for range 5000 {
		var value string
		for range random.IntN(12) {
			value += pieces[random.IntN(len(pieces))]
		}
		quoted, _ := json.Marshal(value)
		want := Node{Key: "/k", Value: string([]rune(value)), GarbledValue: !utf8.ValidString(value), Index: 3}
		got, err := parse(fmt.Sprintf(`{"node":{"key":"/k","value":%s,"modifiedIndex":3}}`, quoted))
		if err != nil || len(got) != 1 || got[0] != want {
			t.Fatalf("%s: got %+v, %v", quoted, got, err)
		}
	}
}
