package v2

import (
	"fmt"
	"iter"
	"time"

	"github.com/interlock/interlock/modules/internal/migrate/keypath"
)

// Listing is the selected part of the store, as one member gave it. It was read
// in several requests, so it shows one moment only if nothing was written.
type Listing struct {
	// Index is the store's index before the first request: the listing has
	// every write up to it.
	Index uint64
	// Began is when the index was read.
	Began time.Time
	// Selected counts the selection. Store counts all that was read, which is
	// the whole store only if the query asked for a census.
	Selected, Store Counts
	// Excluded are the selection's exclusions that were met.
	Excluded []string

	spool *Spool
	spans []span
	// strays are the nodes that did not arrive in order, sorted: hidden ones,
	// and those with a garbled name.
	strays []Node
}

// Counts sums up a part of the store.
type Counts struct {
	Keys, Bytes, Expiring, Hidden, Folders, EmptyFolders int64
	// FirstKey and FirstEmptyFolder are examples.
	FirstKey, FirstEmptyFolder string
}

func (c *Counts) add(n Node, hasContent bool) {
	if n.Dir {
		c.Folders++
		if !hasContent {
			if c.EmptyFolders++; c.EmptyFolders == 1 {
				c.FirstEmptyFolder = n.Key
			}
		}
		return
	}
	if c.Keys++; c.Keys == 1 {
		c.FirstKey = n.Key
	}
	c.Bytes += int64(len(n.Value))
	if !n.Expiry.IsZero() {
		c.Expiring++
	}
	if keypath.Hidden(n.Key) {
		c.Hidden++
	}
}

// Close frees the listing's temporary file.
func (l *Listing) Close() { l.spool.Close() }

// Nodes returns the selected keys and folders, and the folders above them, in
// the order of [keypath.Compare]. Only garbled names can come twice.
func (l *Listing) Nodes() iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		strays, previous := l.strays, ""
		for node, err := range l.spool.read(l.spans) {
			if err == nil && keypath.Compare(previous, node.Key) >= 0 {
				err = fmt.Errorf("v2 listed %q after %q, which is out of order", node.Key, previous)
			}
			if err != nil {
				yield(Node{}, err)
				return
			}
			for ; len(strays) > 0 && keypath.Compare(strays[0].Key, node.Key) < 0; strays = strays[1:] {
				if !yield(strays[0], nil) {
					return
				}
			}
			if previous = node.Key; !yield(node, nil) {
				return
			}
		}
		for _, node := range strays {
			if !yield(node, nil) {
				return
			}
		}
	}
}

// Keys is Nodes without the folders.
func (l *Listing) Keys() iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		for node, err := range l.Nodes() {
			if !node.Dir && !yield(node, err) {
				return
			}
		}
	}
}
