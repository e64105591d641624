//go:build e2e

package gate

import (
	"os"
	"strings"
	"testing"

	"github.com/interlock/interlock/tests/ansible"
)

// example returns the first code block in a language from the gate's page.
func example(t *testing.T, language string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/static-pods.md")
	_, rest, found := strings.Cut(string(page), "```"+language+"\n")
	if err != nil || !found {
		t.Fatalf("no %s example: %v", language, err)
	}
	block, _, _ := strings.Cut(rest, "```")
	return block
}

// The playbook, and then the release by hand, run as the page prints them.
func howToInTheDocs(t *testing.T, n node) {
	cert, key := n.selfSigned(t)
	n.Put(t, "/srv/apiserver.pem", cert+key, 0o600)
	n.Put(t, "/etc/kubernetes/pki/ca.crt", cert, 0o644)
	p := n.runPod(t, "kube-apiserver", "--listen=:6443", "--tls=/srv/apiserver.pem", "--", "--storage-backend=etcd2")
	edited := strings.Replace(p.manifest, "etcd2", "etcd3", 1)

	n.play(t, ansible.Playbook{Text: example(t, "yaml"), Inventory: "[masters]\nh1 ansible_host=" + n.Addr}).MustSucceed()
	p.wantOpen(t, edited)
	wantIn(t, n.Run(t, "ps -o args= -p "+p.pid()), "--storage-backend=etcd3")

	p.closed(t, nil)
	n.Run(t, example(t, "sh"))
	p.waitRunning(t)
	p.wantOpen(t, edited)
}
