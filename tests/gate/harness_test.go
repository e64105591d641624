//go:build e2e

package gate

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

// rescan is a little longer than the 20 s after which the kubelet reads its folder again.
const rescan = 23 * time.Second

// node is a host with a kubelet.
type node struct {
	*lab.Host
	lab *lab.Lab
}

func newNode(t testing.TB) node {
	t.Helper()
	library := need.Built(t, "library")
	l := lab.New(t)
	n := node{Host: l.Boot(t, 1)[0], lab: l}
	n.StartKubelet(t)
	for _, name := range []string{"kube_manifest_gate", "hold_info"} {
		n.Install(t, filepath.Join(library, name), "/usr/local/bin/"+name)
	}
	return n
}

// together runs scenarios side by side on one node. They mostly wait, so
// t.Parallel, which allows one for each core, would be too slow.
func together(t *testing.T, n node, scenarios ...func(*testing.T, node)) {
	var group sync.WaitGroup
	for _, scenario := range scenarios {
		group.Go(func() { t.Run(nameOf(scenario), func(t *testing.T) { scenario(t, n) }) })
	}
	group.Wait()
}

// inTurn runs scenarios that disturb the whole node.
func inTurn(t *testing.T, n node, scenarios ...func(*testing.T, node)) {
	for _, scenario := range scenarios {
		if !t.Run(nameOf(scenario), func(t *testing.T) { scenario(t, n) }) {
			return
		}
	}
}

func nameOf(function any) string {
	return filepath.Ext(runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name())[1:]
}

// ansibleSlots keeps the playbooks of side-by-side scenarios from starving the
// kubelet while they start.
var ansibleSlots = make(chan struct{}, 2*runtime.NumCPU())

func (n node) play(t testing.TB, p ansible.Playbook) *ansible.Run {
	t.Helper()
	ansibleSlots <- struct{}{}
	free := sync.OnceFunc(func() { <-ansibleSlots })
	defer free()
	time.AfterFunc(4*time.Second, free)
	return n.lab.Play(t, p)
}

// args are a module's options.
type args map[string]any

func (a args) json() string {
	text, _ := json.Marshal(a)
	return string(text)
}

// task runs one module through ansible-playbook.
func (n node) task(t testing.TB, module string, options args, flags ...string) ansible.Result {
	t.Helper()
	return n.play(t, ansible.Playbook{Tasks: "- " + module + ": " + options.json(), Args: flags}).Last()
}

// direct runs a module without Ansible, for the steps that only set a scene and
// for tests that need hundreds of calls.
func (n node) direct(t testing.TB, module string, options args) ansible.Result {
	t.Helper()
	output, err := n.Try(module + " <<< " + lab.Quote(options.json()))
	result := ansible.Result{Task: module, Host: n.Name, Status: ansible.OK}
	if json.Unmarshal([]byte(output), &result.Data) != nil {
		t.Fatalf("%s printed %q: %v", module, output, err)
	}
	if result.Get("failed") == true {
		result.Status = ansible.Failed
	} else if result.Get("changed") == true {
		result.Status = ansible.Changed
	}
	return result
}

// pod is a static pod that runs the lab's app.
type pod struct {
	node
	name, path, staged, original string
	port                         int32
	manifest                     string
}

var lastPort atomic.Int32

// define returns a pod whose manifest has not been written.
func (n node) define(name string, flags ...string) *pod {
	p := &pod{node: n, name: name, port: 8000 + lastPort.Add(1)}
	p.useFile(lab.ManifestDir, name+".yaml")
	p.manifest = p.with(flags...)
	return p
}

func (p *pod) useFile(dir, file string) {
	p.path, p.staged, p.original = dir+"/"+file, dir+"/."+file+".staged", dir+"/."+file+".original"
}

// endless makes the pod run on after SIGTERM until the test kills it.
func (p *pod) endless() *pod {
	p.manifest = strings.Replace(p.manifest, "Seconds: 30", "Seconds: 3600", 1) + "        - --linger=1h\n"
	return p
}

// runPod returns a pod that runs.
func (n node) runPod(t testing.TB, name string, flags ...string) *pod {
	t.Helper()
	return n.define(name, flags...).start(t)
}

func (p *pod) start(t testing.TB) *pod {
	t.Helper()
	p.Put(t, p.path, p.manifest, 0o600)
	p.waitRunning(t)
	return p
}

// with returns the pod's manifest with other flags.
func (p *pod) with(flags ...string) string {
	return lab.Pod(p.name, append([]string{"--events=" + p.eventsPath(), fmt.Sprintf("--listen=:%d", p.port)}, flags...)...)
}

func (p *pod) eventsPath() string { return "/srv/" + p.name + ".events" }
func (p *pod) url() string        { return fmt.Sprintf("http://127.0.0.1:%d/livez", p.port) }

// pgrep finds the pod's process, without asking the runtime as the module does.
func (p *pod) pgrep() string { return "pgrep -f '^/app --events=" + p.eventsPath() + " '" }

func (p *pod) pid() string {
	pid, _ := p.Try(p.pgrep())
	return pid
}

// waitRunning also waits for the start event, before which SIGTERM would kill the app outright.
func (p *pod) waitRunning(t testing.TB) {
	t.Helper()
	p.WaitFor(t, p.pgrep()+"; tail -n 1 "+p.eventsPath()+" | grep -q healthy")
}

func (p *pod) starts(t testing.TB) int {
	t.Helper()
	return strings.Count(p.Read(t, p.eventsPath()), "start")
}

func (p *pod) options(state string, more args) args {
	options := args{"name": p.name, "state": state}
	maps.Copy(options, more)
	return options
}

func (p *pod) close(t testing.TB, more args, flags ...string) ansible.Result {
	t.Helper()
	return p.task(t, "kube_manifest_gate", p.options("closed", more), flags...)
}

func (p *pod) open(t testing.TB, more args, flags ...string) ansible.Result {
	t.Helper()
	return p.task(t, "kube_manifest_gate", p.options("open", more), flags...)
}

// closed sets the scene of a closed gate.
func (p *pod) closed(t testing.TB, more args) *pod {
	t.Helper()
	p.direct(t, "kube_manifest_gate", p.options("closed", more)).Want(t, ansible.Changed)
	return p
}

// holds returns hold_info's entries about the pod.
func (p *pod) holds(t testing.TB) []ansible.Result {
	t.Helper()
	var entries []ansible.Result
	for _, entry := range p.direct(t, "hold_info", args{}).Want(t, ansible.OK).Get("holds").([]any) {
		if fields := entry.(map[string]any); fields["subject"] == "kube-system/"+p.name {
			entries = append(entries, ansible.Result{Task: "hold_info", Data: fields})
		}
	}
	return entries
}

// wantHold checks the pod's only hold. With no problem given, it must hold.
func (p *pod) wantHold(t testing.TB, state string, problems ...string) {
	t.Helper()
	holds := p.holds(t)
	if len(holds) != 1 || holds[0].Text("state") != state || holds[0].Get("holding") != (len(problems) == 0) {
		t.Fatalf("want one hold in state %s with the problems %q, got %v", state, problems, holds)
	}
	wantIn(t, holds[0].Text("problems"), problems...)
}

func (p *pod) wantDown(t testing.TB) {
	t.Helper()
	if pid := p.pid(); pid != "" || p.Exists(t, p.path) || !p.Exists(t, p.staged) {
		t.Fatalf("%s is not gated: process %q, files %s", p.name, pid, p.files(t))
	}
}

// wantOpen checks that the pod runs from a manifest and that the gate left nothing behind.
func (p *pod) wantOpen(t testing.TB, manifest string) {
	t.Helper()
	if p.pid() == "" || p.Exists(t, p.staged) || p.Exists(t, p.original) || len(p.holds(t)) > 0 {
		t.Fatalf("%s is not open: process %q, files %s, holds %v", p.name, p.pid(), p.files(t), p.holds(t))
	}
	p.wantFile(t, p.path, manifest)
}

func (p *pod) wantFile(t testing.TB, path, content string) {
	t.Helper()
	if got := p.Read(t, path); got != content {
		t.Fatalf("%s holds:\n%s\nwant:\n%s", path, got, content)
	}
}

// wantStaysDown watches the pod through a rescan of the folder.
func (p *pod) wantStaysDown(t testing.TB) {
	t.Helper()
	before := p.starts(t)
	time.Sleep(rescan)
	if p.wantDown(t); p.starts(t) != before {
		t.Fatalf("%s started behind a closed gate", p.name)
	}
}

func (p *pod) files(t testing.TB) []string {
	t.Helper()
	return strings.Fields(p.Run(t, "find "+filepath.Dir(p.path)+" -name '*"+p.name+".*' 2> /dev/null | sort"))
}

func wantIn(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q in: %s", phrase, text)
		}
	}
}

func wantText(t testing.TB, result ansible.Result, path, want string) {
	t.Helper()
	if got := result.Text(path); got != want {
		t.Fatalf("%s is %q, want %q, in %s", path, got, want, result)
	}
}
