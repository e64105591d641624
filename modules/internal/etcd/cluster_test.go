//go:build e2e

package etcd

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/tests/etcdcluster"
)

func open(t *testing.T, options spec.EtcdOptions) *Cluster {
	t.Helper()
	c, err := New(options, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func put(t *testing.T, c *Cluster) error {
	return c.Do(t.Context(), "write", func(ctx context.Context, e *Endpoint) error {
		_, err := e.Put(ctx, "/k", "v")
		return err
	})
}

func TestRequestsOutliveDeadAndPausedMembers(t *testing.T) {
	t.Parallel()
	servers := etcdcluster.Start(t, etcdcluster.Config{Version: "3.6"})
	c := open(t, spec.EtcdOptions{Endpoints: append([]string{etcdcluster.FreeAddress(t)}, servers.Endpoints()...)})
	for _, fault := range []func(){
		func() {},
		servers.Members[0].Pause,
		func() { servers.Members[0].Resume(); servers.Leader().Kill() },
	} {
		fault()
		if err := put(t, c); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRefusalsNameTheCure(t *testing.T) {
	t.Parallel()
	secure := etcdcluster.Start(t, etcdcluster.Config{Members: 1, TLS: true})
	secure.EnableV3Auth("secret")
	plain := etcdcluster.Start(t, etcdcluster.Config{Members: 1})
	stranger := etcdcluster.NewCerts(t)
	good := spec.EtcdOptions{
		Endpoints: secure.Endpoints(), User: "root:secret",
		CACert: secure.Certs.CA, ClientCert: secure.Certs.ClientCert, ClientKey: secure.Certs.ClientKey,
	}
	if err := put(t, open(t, good)); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*spec.EtcdOptions){
		"set ca_cert":                  func(o *spec.EtcdOptions) { o.CACert = stranger.CA },
		"set client_cert":              func(o *spec.EtcdOptions) { o.ClientCert, o.ClientKey = "", "" },
		"a certificate that it trusts": func(o *spec.EtcdOptions) { o.ClientCert, o.ClientKey = stranger.ClientCert, stranger.ClientKey },
		"refused the login":            func(o *spec.EtcdOptions) { o.User = "root:wrong" },
		"a v3 user with the root role": func(o *spec.EtcdOptions) { o.User = "" },
		"speaks TLS: use https://":     func(o *spec.EtcdOptions) { o.Endpoints = []string{strings.Replace(o.Endpoints[0], "https", "http", 1)} },
		"does not speak TLS: use http:/": func(o *spec.EtcdOptions) {
			o.Endpoints = []string{strings.Replace(plain.Endpoints()[0], "http", "https", 1)}
		},
	} {
		options := good
		spoil(&options)
		if err := put(t, open(t, options)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "within") {
			t.Errorf("got %v, want %q at once", err, want)
		}
	}
}

func TestARequestNeverMovesToAnotherCluster(t *testing.T) {
	t.Parallel()
	ours, other := etcdcluster.Start(t, etcdcluster.Config{Members: 1}), etcdcluster.Start(t, etcdcluster.Config{Members: 1})
	c := open(t, spec.EtcdOptions{Endpoints: append(ours.Endpoints(), other.Endpoints()...)})
	read := func(ctx context.Context, e *Endpoint) error {
		_, err := e.Get(ctx, "/k")
		return err
	}
	if err := read(t.Context(), connected(t, c.Endpoints()[0])); err != nil {
		t.Fatal(err)
	}
	ours.StopAll()
	if err := c.Do(t.Context(), "read", read); !errors.Is(err, ErrOtherCluster) {
		t.Errorf("got %v", err)
	}
}

func connected(t *testing.T, e *Endpoint) *Endpoint {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := e.Connect(ctx); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestAuthEnabled(t *testing.T) {
	for _, version := range []string{"3.1", "3.4", "3.6"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			servers := etcdcluster.Start(t, etcdcluster.Config{Version: version, Members: 1})
			check := func(want bool, logins ...string) {
				for _, login := range logins {
					got, err := open(t, spec.EtcdOptions{Endpoints: servers.Endpoints(), User: login}).AuthEnabled(t.Context())
					if got != want || err != nil {
						t.Errorf("as %q: got %t, %v, want %t", login, got, err, want)
					}
				}
			}
			check(false, "", "root:secret")
			servers.EnableV3Auth("secret")
			check(true, "", "root:secret")
			if err := put(t, open(t, spec.EtcdOptions{Endpoints: servers.Endpoints(), User: "root:wrong"})); err == nil || !strings.Contains(err.Error(), "refused the login") {
				t.Errorf("a wrong password: %v", err)
			}
		})
	}
}
