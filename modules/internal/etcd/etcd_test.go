package etcd

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/modules/spec"
)

func TestEndpointsAreNormalised(t *testing.T) {
	c, err := New(spec.EtcdOptions{Endpoints: []string{"127.0.0.1:1, http://127.0.0.1:1/,", "HTTPS://[::1]:2"}}, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Endpoints(); len(got) != 2 || got[0].URL != "http://127.0.0.1:1" || got[1].URL != "https://[::1]:2" {
		t.Errorf("got %v", got)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	good := []string{"127.0.0.1:1"}
	for want, options := range map[string]spec.EtcdOptions{
		"names no URL":          {Endpoints: []string{" "}},
		"https://host:port":     {Endpoints: []string{"ftp://127.0.0.1:1"}},
		"must not hold a login": {Endpoints: []string{"http://root:hunter2@127.0.0.1:1"}},
		"no PEM certificate":    {Endpoints: good, CACert: "etcd.go"},
		"client_key (gone)":     {Endpoints: good, ClientCert: "etcd.go", ClientKey: "gone"},
	} {
		_, err := New(options, time.Second)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
