package migrate

import (
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	v2 "github.com/interlock/interlock/modules/internal/migrate/v2"
)

var errBroken = errors.New("broken")

// listingOf fails where a key is "!".
func listingOf(keys ...string) iter.Seq2[v2.Node, error] {
	return func(yield func(v2.Node, error) bool) {
		for _, key := range keys {
			if key == "!" {
				yield(v2.Node{}, errBroken)
				return
			}
			if !yield(v2.Node{Key: key}, nil) {
				return
			}
		}
	}
}

func TestJoinPairsKeysInTreeOrder(t *testing.T) {
	var got []string
	for both, err := range join(listingOf("/a/y", "/a/z", "/b", "/d"), listingOf("/a/z", "/a-b", "/b", "/c")) {
		switch {
		case err != nil:
			t.Fatal(err)
		case both.after == nil:
			got = append(got, "-"+both.before.Key)
		case both.before == nil:
			got = append(got, "+"+both.after.Key)
		default:
			got = append(got, "="+both.after.Key)
		}
	}
	if diff := cmp.Diff([]string{"-/a/y", "=/a/z", "+/a-b", "=/b", "+/c", "-/d"}, got); diff != "" {
		t.Error(diff)
	}
}

// A listing that breaks off must never pass for one whose keys were deleted.
func TestJoinPassesOnAnErrorFromAnywhere(t *testing.T) {
	whole := []string{"/a", "/b", "/c"}
	for at := range len(whole) + 1 {
		broken := listingOf(append(slices.Clone(whole[:at]), "!")...)
		for _, joined := range []iter.Seq2[pair, error]{join(broken, listingOf(whole...)), join(listingOf(whole...), broken)} {
			var last error
			for both, err := range joined {
				if last = err; err == nil && (both.before == nil || both.after == nil) {
					t.Errorf("broken after %d keys: a key is on one side only", at)
				}
			}
			if !errors.Is(last, errBroken) {
				t.Errorf("broken after %d keys: got %v", at, last)
			}
		}
	}
}

func TestBatchesFitBothLimits(t *testing.T) {
	var got [][]int
	sizes := []int{1, 1, 1, 1, 900, 900, 5000, 1}
	for batch := range batches(each(sizes), limits{ops: 5, bytes: 1100 + txnOverhead}, func(size int) int { return size }) {
		got = append(got, batch)
	}
	if diff := cmp.Diff([][]int{{1, 1, 1}, {1, 900}, {900}, {5000}, {1}}, got); diff != "" {
		t.Error(diff)
	}
}
