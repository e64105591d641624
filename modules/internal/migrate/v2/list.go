package v2

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/modules/internal/etcd"
	"github.com/interlock/interlock/modules/internal/migrate/keypath"
)

// A server builds each answer in memory, so the store is read folder by folder.
// But a request for each of very many folders is slow, so there is a budget of
// requests, and a folder that would exceed its share is read in one.
const (
	requestBudget             = 4096
	requestBudgetWithPassword = 32
)

var errTooManyFolders = errors.New("too many folders to read one by one")

// Query says what to list.
type Query struct {
	Selection keypath.Selection
	// Hidden are paths on which there are hidden names. They need not exist.
	Hidden []string
	// Census also counts what is not selected.
	Census bool
}

// List reads the store. The caller closes the listing.
func (c *Client) List(ctx context.Context, query Query) (listing *Listing, err error) {
	err = c.Cluster.Stream(ctx, "read the v2 keys", func(outer context.Context, e *etcd.Endpoint) error {
		spool, err := NewSpool()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancelCause(outer)
		defer cancel(nil)
		l := &lister{Listing: Listing{spool: spool}, client: c, endpoint: e, query: query, expiries: map[string]time.Time{}, in: bufio.NewReaderSize(nil, 64<<10)}
		go l.watch(ctx, cancel)
		if err := l.list(ctx); err != nil {
			spool.Close()
			return cmp.Or(context.Cause(ctx), err)
		}
		listing = &l.Listing
		return nil
	})
	return listing, err
}

// lister makes one listing from one member.
type lister struct {
	Listing
	client   *Client
	endpoint *etcd.Endpoint
	query    Query
	in       *bufio.Reader
	// expiries has the folders that expire, for the hidden keys in them.
	expiries map[string]time.Time
	reads    atomic.Int64
}

// watch ends the listing when the member stalls. A member may be silent for
// long while it builds a large answer, but then it still answers other requests.
func (l *lister) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	timeout := l.client.Cluster.Timeout
	seen, since := int64(0), time.Now()
	for etcd.Sleep(ctx, time.Second) == nil {
		if reads := l.reads.Load(); reads != seen {
			seen, since = reads, time.Now()
			continue
		}
		ping, stop := context.WithTimeout(ctx, timeout/3)
		err := l.client.call(ping, l.endpoint, http.MethodGet, "/version", "", nil)
		stop()
		if l.reads.Load() == seen && (err != nil || time.Since(since) > timeout) {
			cancel(etcd.Retry(fmt.Errorf("no answer for %s", time.Since(since).Round(time.Second))))
		}
	}
}

func (l *lister) list(ctx context.Context) (err error) {
	if l.Index, err = l.client.IndexAt(ctx, l.endpoint); err != nil {
		return err
	}
	l.Began = time.Now()
	budget := requestBudget
	if l.client.checksPassword.Load() {
		budget = requestBudgetWithPassword
	}
	if err := l.folder(ctx, "/", time.Time{}, budget); err != nil {
		return err
	}

	var roots []string
	for _, key := range slices.Concat(l.query.Hidden, l.query.Selection.Prefixes) {
		roots = append(roots, keypath.HiddenRoots(key)...)
	}
	slices.SortFunc(roots, keypath.Compare)
	for _, root := range slices.Compact(roots) {
		if l.wanted(root) {
			if err := l.tree(ctx, root, l.expiries[path.Dir(root)]); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(l.strays, func(a, b Node) int {
		return cmp.Or(keypath.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index))
	})
	return nil
}

func (l *lister) wanted(folder string) bool {
	return l.query.Census || l.query.Selection.Reaches(folder)
}

// folder reads a folder's keys in one request, and then each folder in it.
func (l *lister) folder(ctx context.Context, key string, inherited time.Time, budget int) error {
	if budget < 4 {
		return l.tree(ctx, key, inherited)
	}
	type subfolder struct {
		Node
		// before are the keys between the previous subfolder and this one.
		before span
	}
	var subfolders []subfolder
	untouched, from := l.Listing, l.spool.size
	err := l.get(ctx, key, "sorted=true", inherited, func(n Node, depth int, hasContent bool) error {
		switch {
		case depth == 0 || !n.Dir:
			return l.add(n, depth, hasContent)
		case n.GarbledKey || len(subfolders) == budget:
			// A garbled name cannot be asked for.
			return errTooManyFolders
		case l.wanted(n.Key):
			subfolders = append(subfolders, subfolder{n, span{from, l.spool.size}})
			from = l.spool.size
		}
		return nil
	})
	if errors.Is(err, errTooManyFolders) {
		l.Listing = untouched
		return l.tree(ctx, key, inherited)
	}
	if err != nil {
		return err
	}
	rest := span{from, l.spool.size}
	for _, sub := range subfolders {
		l.spans = append(l.spans, sub.before)
		if err := l.folder(ctx, sub.Key, l.expiries[key], budget/len(subfolders)); err != nil {
			return err
		}
	}
	l.spans = append(l.spans, rest)
	return nil
}

// tree reads all that is visible below key in one request.
func (l *lister) tree(ctx context.Context, key string, inherited time.Time) error {
	from := l.spool.size
	err := l.get(ctx, key, "sorted=true&recursive=true", inherited, l.add)
	l.spans = append(l.spans, span{from, l.spool.size})
	return err
}

func (l *lister) get(ctx context.Context, key, query string, inherited time.Time, visit func(Node, int, bool) error) error {
	body, _, err := l.client.send(ctx, l.endpoint, http.MethodGet, keyURL(key, query), "")
	l.reads.Add(1)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	defer body.Close()
	l.in.Reset(countedReader{body, &l.reads})
	if err := (&parser{in: l.in, visit: visit}).answer(inherited); err != nil {
		return err
	}
	// Reading to the end lets the connection be used again.
	_, err = io.Copy(io.Discard, body)
	return err
}

func (l *lister) add(n Node, _ int, hasContent bool) error {
	if n.Key == "/" {
		return nil
	}
	if n.Dir && !n.Expiry.IsZero() {
		l.expiries[n.Key] = n.Expiry
	}
	l.Store.add(n, hasContent)
	if slices.Contains(l.query.Selection.Exclude, n.Key) {
		l.Excluded = append(l.Excluded, n.Key)
	}
	if l.query.Selection.Contains(n.Key) {
		l.Selected.add(n, hasContent)
	} else if !n.Dir || !l.query.Selection.Reaches(n.Key) {
		return nil
	}
	if n.GarbledKey || keypath.Hidden(n.Key) {
		l.strays = append(l.strays, n)
		return nil
	}
	return l.spool.Add(n)
}

type countedReader struct {
	io.Reader
	reads *atomic.Int64
}

func (r countedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.reads.Add(1)
	if err != nil && !errors.Is(err, io.EOF) {
		err = etcd.Retry(err)
	}
	return n, err
}
