package migrate

import (
	"context"
	"hash/maphash"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/modules/internal/migrate/keypath"
	v2 "github.com/interlock/interlock/modules/internal/migrate/v2"
)

func each[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// where passes on errors, and the items that keep accepts.
func where[T any](items iter.Seq2[T, error], keep func(T) bool) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item, err := range items {
			if (err != nil || keep(item)) && !yield(item, err) {
				return
			}
		}
	}
}

// batches groups items so that each group fits one transaction.
func batches[T any](items iter.Seq2[T, error], limits limits, size func(T) int) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		var batch []T
		bytes := 0
		for item, err := range items {
			if err != nil {
				yield(nil, err)
				return
			}
			cost := size(item) + opOverhead
			if len(batch) > 0 && (len(batch) == limits.batchKeys() || bytes+cost > limits.batchBytes()) {
				if !yield(batch, nil) {
					return
				}
				batch, bytes = nil, 0
			}
			batch, bytes = append(batch, item), bytes+cost
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}

// inParallel hands each item to one of several workers. started runs in the
// caller's goroutine, before each.
func inParallel[T any](ctx context.Context, workers int, items iter.Seq2[T, error], started func(T) error, do func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for item, err := range items {
		if err == nil {
			err = context.Cause(groupCtx)
		}
		if err == nil {
			err = started(item)
		}
		if err != nil {
			group.Go(func() error { return err })
			break
		}
		group.Go(func() error { return do(groupCtx, item) })
	}
	return group.Wait()
}

// pair is one key in two listings. Either side may be nil.
type pair struct{ before, after *v2.Node }

// join walks two sorted listings side by side.
func join(before, after iter.Seq2[v2.Node, error]) iter.Seq2[pair, error] {
	return func(yield func(pair, error) bool) {
		next, stop := iter.Pull2(before)
		defer stop()
		old, oldErr, more := next()
		// take moves past the current node of before, and returns it.
		take := func() *v2.Node {
			taken := old
			old, oldErr, more = next()
			return &taken
		}
		for node, err := range after {
			for err == nil && more && oldErr == nil && keypath.Compare(old.Key, node.Key) < 0 {
				if !yield(pair{before: take()}, nil) {
					return
				}
			}
			if err == nil {
				err = oldErr
			}
			if err != nil {
				yield(pair{}, err)
				return
			}
			both := pair{after: &node}
			if more && old.Key == node.Key {
				both.before = take()
			}
			if !yield(both, nil) {
				return
			}
		}
		for more && oldErr == nil {
			if !yield(pair{before: take()}, nil) {
				return
			}
		}
		if oldErr != nil {
			yield(pair{}, oldErr)
		}
	}
}

// merged interleaves sorted listings. Of two nodes with one key, it keeps the later listing's.
func merged(listings []iter.Seq2[v2.Node, error]) iter.Seq2[v2.Node, error] {
	if len(listings) == 0 {
		return each[v2.Node](nil)
	}
	if len(listings) == 1 {
		return listings[0]
	}
	return func(yield func(v2.Node, error) bool) {
		for both, err := range join(listings[0], merged(listings[1:])) {
			if err != nil {
				yield(v2.Node{}, err)
				return
			}
			if both.after == nil {
				both.after = both.before
			}
			if !yield(*both.after, nil) {
				return
			}
		}
	}
}

var hashSeed = maphash.MakeSeed()

// hashSet holds strings in eight bytes each. It takes a stranger for a member
// with a chance of its size in 2^64.
type hashSet struct {
	hashes []uint64
	sorted bool
}

func (s *hashSet) add(text string) {
	hash := maphash.String(hashSeed, text)
	if len(s.hashes) == 0 || s.hashes[len(s.hashes)-1] != hash {
		s.hashes, s.sorted = append(s.hashes, hash), false
	}
}

// has is safe for concurrent use once it has been called.
func (s *hashSet) has(text string) bool {
	if !s.sorted {
		slices.Sort(s.hashes)
		s.sorted = true
	}
	_, found := slices.BinarySearch(s.hashes, maphash.String(hashSeed, text))
	return found
}

func nodeKey(node v2.Node) string { return node.Key }

// nodeSize is what a key adds to a transaction, which names it twice.
func nodeSize(node v2.Node) int { return 2*len(node.Key) + len(node.Value) }
