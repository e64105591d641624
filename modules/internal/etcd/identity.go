package etcd

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
)

// ErrOtherCluster is for an answer from another cluster than the first answer.
var ErrOtherCluster = errors.New("it belongs to another cluster than the other endpoints")

// identity is the ID of the first cluster that answered.
type identity struct{ atomic.Uint64 }

// check keeps a move to the next endpoint from being a move to another cluster.
func (id *identity) check(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if err := invoke(ctx, method, request, reply, conn, options...); err != nil {
		return err
	}
	if answer, ok := reply.(interface {
		GetHeader() *etcdserverpb.ResponseHeader
	}); ok {
		if got := answer.GetHeader().GetClusterId(); got != 0 && !id.CompareAndSwap(0, got) && id.Load() != got {
			return ErrOtherCluster
		}
	}
	return nil
}

// CheckEndpoints fails if the endpoints that answer within a tenth of the
// Timeout are not all of one cluster. The first in the list may be the wrong one.
func (c *Cluster) CheckEndpoints(ctx context.Context) error {
	if len(c.endpoints) == 1 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout/10)
	defer cancel()
	var group errgroup.Group
	for _, e := range c.endpoints {
		group.Go(func() error {
			err := e.Connect(ctx)
			if err == nil {
				_, err = e.Status(ctx, e.URL)
			}
			if errors.Is(err, ErrOtherCluster) {
				return fmt.Errorf("option endpoints: %s: %w", e.URL, err)
			}
			return nil // Requests report what else is wrong, if they come to need it.
		})
	}
	return group.Wait()
}
