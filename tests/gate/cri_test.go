//go:build e2e

package gate

import (
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/interlock/interlock/tests/ansible"
)

func (n node) dialContainerd(t *testing.T) *grpc.ClientConn {
	t.Helper()
	conn, err := grpc.NewClient("unix://"+n.Path(t, "/run/containerd/containerd.sock"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// serveOnly makes a socket on the host at which the real containerd answers one service and no other.
func (n node) serveOnly(t *testing.T, socket, service string) {
	t.Helper()
	containerd := n.dialContainerd(t)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		if !strings.HasPrefix(method, "/"+service+"/") {
			return status.Error(codes.Unimplemented, "unknown service")
		}
		// An empty message keeps the fields that it does not know.
		var request, response emptypb.Empty
		if err := stream.RecvMsg(&request); err != nil {
			return err
		}
		if err := containerd.Invoke(stream.Context(), method, &request, &response); err != nil {
			return err
		}
		return stream.SendMsg(&response)
	}))
	listener, err := net.Listen("unix", n.Path(t, socket))
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
}

func onlyV1alpha2(t *testing.T, n node) {
	p := n.runPod(t, "old-runtime", "--linger=2s")
	n.serveOnly(t, "/run/no-cri.sock", "none")
	p.close(t, args{"runtime_endpoint": "/run/no-cri.sock"}).Want(t, ansible.Failed, "neither CRI v1 nor v1alpha2")

	const endpoint = "unix:///run/old.sock"
	n.serveOnly(t, "/run/old.sock", "runtime.v1alpha2.RuntimeService")
	wantText(t, p.close(t, args{"runtime_endpoint": endpoint}).Want(t, ansible.Changed), "runtime.api", "v1alpha2")
	p.wantDown(t)
	p.wantHold(t, "closed")

	n.Put(t, p.staged, p.with("--crash-after=0", "--healthy-after=1h"), 0o600)
	failed := p.open(t, args{"runtime_endpoint": endpoint, "health_url": p.url(), "max_restarts": 0, "on_failure": "restore"})
	failed.Want(t, ansible.Failed, "code 3", "cannot reach the storage backend", "the pod is healthy with it")
	p.wantOpen(t, p.manifest)
}
