package backup

import (
	"bytes"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	v2Sample = "testdata/version1-v2.jsonl"
	v3Sample = "testdata/version1-v3.jsonl"
)

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// parser returns a function that reads text as a backup.
func parser(t *testing.T) func(text []byte) (Header, []Item, error) {
	path := filepath.Join(t.TempDir(), "backup")
	return func(text []byte) (header Header, items []Item, err error) {
		defer os.Remove(path)
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		header, err = Read(path, func(item Item) error {
			items = append(items, item)
			return nil
		})
		return header, items, err
	}
}

// stream yields the items, and then failure if there is one.
func stream(items []Item, failure error) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
		if failure != nil {
			yield(Item{}, failure)
		}
	}
}

func TestVersion1IsReadAndWrittenAlike(t *testing.T) {
	for sample, last := range map[string]Item{
		v2Sample: {Key: "/session/id", Value: "42", Index: 11, Ends: time.Date(2090, 1, 1, 0, 0, 0, 5e8, time.UTC)},
		v3Sample: {Key: "/app/leased", Value: "x", Index: 6, Lease: 7587848875466383371},
	} {
		header, items, err := parser(t)(contentOf(t, sample))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(last, items[len(items)-1]); diff != "" {
			t.Errorf("%s: %s", sample, diff)
		}
		path := filepath.Join(t.TempDir(), "new", "backup")
		if err := Write(path, header, stream(items, nil)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(contentOf(t, sample)), string(contentOf(t, path))); diff != "" {
			t.Errorf("%s (-sample +written):\n%s", sample, diff)
		}
	}
}

func TestACopyWithCRLFAndABOMReadsTheSame(t *testing.T) {
	parse, text := parser(t), contentOf(t, v2Sample)
	_, want, _ := parse(text)
	_, got, err := parse(append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	parse, text := parser(t), contentOf(t, v3Sample)
	for i := range len(text) - 1 { // The last newline carries nothing.
		if _, _, err := parse(text[:i]); err == nil {
			t.Errorf("a cut after %d bytes was accepted", i)
		}
		changed := bytes.Clone(text)
		changed[i] ^= 1
		if _, _, err := parse(changed); err == nil {
			t.Errorf("a change of byte %d was accepted", i)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	parse, text := parser(t), string(contentOf(t, v2Sample))
	for want, spoiled := range map[string]string{
		"newer release":           strings.Replace(text, `"version":1`, `"version":2`, 1),
		"not a backup":            "\x00\x00bolt",
		"cut off in line 5":       strings.Replace(text, `"held",`, `"held`, 1),
		"checksum does not match": strings.Replace(text, `{"key":"/app/empty","index":8}`+"\n", "", 1),
		"text after the checksum": text + text,
	} {
		if _, _, err := parse([]byte(spoiled)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWriteLeavesAWholeFileOrNone(t *testing.T) {
	dir := t.TempDir()
	path, items, broken := filepath.Join(dir, "backup"), []Item{{Key: "/k", Value: "first"}}, errors.New("broken")
	if err := Write(path, Header{}, stream(items, broken)); !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Fatalf("a write that failed left %v", left)
	}
	if err := Write(path, Header{}, stream(items, nil)); err != nil {
		t.Fatal(err)
	}
	if err := Write(path, Header{}, stream(nil, nil)); !errors.Is(err, os.ErrExist) || !bytes.Contains(contentOf(t, path), []byte("first")) {
		t.Errorf("a second write: %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
