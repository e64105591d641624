package barrier_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/modules/internal/barrier"
	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

type args = map[string]any

// run holds the options that all calls of one run share.
type run args

type outcome struct {
	spec.StepBarrierResult
	Changed, Failed bool
	Diff            any
}

func with(base, more args) args {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

func (r run) call(more args) (o outcome) {
	arguments, _ := json.Marshal(with(r, more))
	if err := json.Unmarshal(module.Run(context.Background(), arguments, barrier.Call), &o); err != nil {
		panic(err)
	}
	return o
}

func (r run) arrive(party string, step int) outcome {
	return r.call(args{"party": party, "step": step, "wait": false})
}

func (r run) survey() outcome { return r.call(args{"state": "surveyed"}) }

// waiting returns once the party has arrived and waits.
func (r run) waiting(t testing.TB, party string, step int) <-chan outcome {
	t.Helper()
	done := make(chan outcome, 1)
	go func() { done <- r.call(args{"party": party, "step": step}) }()
	for {
		if reached, ok := r.survey().Reached[party]; ok && reached >= step {
			return done
		}
		select {
		case o := <-done:
			t.Fatalf("%s did not wait: %+v", party, o)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (o outcome) mustChange(t testing.TB, changed bool) outcome {
	t.Helper()
	if o.Failed || o.Changed != changed {
		t.Fatalf("want success and changed=%v, got %+v", changed, o)
	}
	return o
}

func (o outcome) mustFail(t testing.TB, phrases ...string) outcome {
	t.Helper()
	for _, phrase := range phrases {
		if !o.Failed || !strings.Contains(o.Msg, phrase) {
			t.Fatalf("want a failure that says %q, got %+v", phrase, o)
		}
	}
	return o
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

// promises hold in every store.
var promises = map[string]func(*testing.T, run){
	"waits for the last party": func(t *testing.T, r run) {
		api := r.waiting(t, "api", 3)
		r.arrive("web", 3).mustChange(t, true)
		r.arrive("db", 2).mustChange(t, true)
		select {
		case o := <-api:
			t.Fatalf("released early: %+v", o)
		case <-time.After(200 * time.Millisecond):
		}
		r.arrive("db", 3).mustChange(t, true)
		equal(t, (<-api).mustChange(t, true).Reached, map[string]int{"api": 3, "db": 3, "web": 3})
	},
	"a later step counts for earlier ones, and progress never shrinks": func(t *testing.T, r run) {
		r.arrive("web", 9).mustChange(t, true)
		r.call(args{"party": "api", "state": "finished", "wait": false}).mustChange(t, true)
		r.call(args{"party": "db", "step": 0}).mustChange(t, true)
		r.call(args{"party": "db", "step": 0}).mustChange(t, false)
		r.arrive("api", 12).mustChange(t, false)
		equal(t, r.arrive("web", 1).mustChange(t, false).Reached, map[string]int{"db": 0, "web": 9})
	},
	"is complete once all have finished": func(t *testing.T, r run) {
		r.arrive("db", 2)
		for i, party := range []string{"api", "web", "db"} {
			equal(t, r.survey().Complete, false)
			equal(t, r.call(args{"party": party, "state": "finished", "wait": false}).mustChange(t, true).Complete, i == 2)
		}
		equal(t, r.survey().Reached, map[string]int{"db": 2})
	},
	"a time-out names the missing and keeps the arrival": func(t *testing.T, r run) {
		r.arrive("db", 2)
		o := r.call(args{"party": "api", "step": 3, "timeout": 0.2}).
			mustFail(t, "step 3", "db (has finished step 2), web (has finished no step)", "forks", "wait: false")
		equal(t, o.Missing, []string{"db", "web"})
		r.arrive("api", 3).mustChange(t, false)
	},
	"an abort fails all until it is lifted": func(t *testing.T, r run) {
		api, web := r.waiting(t, "api", 1), r.waiting(t, "web", 1)
		r.call(args{"state": "aborted", "party": "db", "reason": "disk full"}).mustChange(t, true)
		(<-api).mustFail(t, "aborted by db", "disk full")
		(<-web).mustFail(t, "disk full")
		r.call(args{"state": "aborted", "party": "api", "reason": "an echo"}).mustChange(t, false)
		r.arrive("db", 1).mustFail(t, "disk full", "resumed")
		r.call(args{"state": "resumed"}).mustChange(t, true)
		r.call(args{"state": "resumed"}).mustChange(t, false)
		r.call(args{"party": "api", "step": 1}).mustChange(t, false)
	},
	"an abort may come before any arrival, with any reason": func(t *testing.T, r run) {
		r.call(args{"state": "aborted", "reason": strings.Repeat("ü", 2<<20)}).mustChange(t, true)
		equal(t, r.call(args{"state": "resumed"}).mustChange(t, true).Exists, false)
		r.call(args{"state": "absent"}).mustChange(t, false)
	},
	"clearing fails the waiters and spares other runs": func(t *testing.T, r run) {
		other := run(with(r, args{"name": r["name"].(string) + "/arrivals"}))
		other.arrive("db", 1)
		api := r.waiting(t, "api", 1)
		r.call(args{"state": "absent"}).mustChange(t, true)
		(<-api).mustFail(t, "cleared")
		r.call(args{"state": "absent"}).mustChange(t, false)
		equal(t, r.survey().Exists, false)
		equal(t, other.survey().Reached, map[string]int{"db": 1})
	},
	"parties that disagree are refused": func(t *testing.T, r run) {
		r.arrive("db", 1)
		r.call(args{"party": "api", "step": 1, "parties": "api,db,cache"}).mustFail(t, "adds cache and lacks web")
		r.call(args{"state": "surveyed", "parties": "db"}).mustFail(t, "lacks api, web")
		equal(t, r.survey().Reached, map[string]int{"db": 1})
		r.call(args{"party": "api", "step": 1, "parties": "web,db,api,db", "wait": false}).mustChange(t, true)
	},
	"of first arrivals that disagree, one wins": func(t *testing.T, r run) {
		results := make(chan outcome)
		for i := range 10 {
			go func() { results <- r.call(args{"party": fmt.Sprint(i), "parties": fmt.Sprint(i), "step": 1}) }()
		}
		winners := 0
		for range 10 {
			if !(<-results).Failed {
				winners++
			}
		}
		equal(t, winners, 1)
	},
	"no party runs ahead, and no arrival is lost": func(t *testing.T, r run) {
		parties := strings.Split("a b c d e f g h", " ")
		failures := make(chan string)
		for _, party := range parties {
			go func() {
				for step := range 5 {
					o := r.call(args{"party": party, "parties": parties, "step": step})
					if o.Failed || len(o.Reached) != len(parties) || slices.Min(slices.Collect(maps.Values(o.Reached))) < step {
						failures <- fmt.Sprintf("%s at step %d: %+v", party, step, o)
						return
					}
				}
				failures <- ""
			}()
		}
		for range parties {
			equal(t, <-failures, "")
		}
	},
	"check mode neither writes nor waits": func(t *testing.T, r run) {
		check := run(with(r, args{"_ansible_check_mode": true, "_ansible_diff": true}))
		o := check.call(args{"party": "db", "step": 1}).mustChange(t, true)
		equal(t, o.Missing, []string{"api", "web"})
		equal(t, strings.Contains(fmt.Sprint(o.Diff), "db: step 1"), true)
		equal(t, r.survey().Exists, false)
		r.arrive("db", 1)
		before := r.survey()
		check.call(args{"state": "aborted", "reason": "x"}).mustChange(t, true)
		check.call(args{"state": "absent"}).mustChange(t, true)
		equal(t, r.survey(), before)
	},
}

func newRun(t testing.TB, store args) run {
	return with(store, args{"name": t.Name(), "parties": []string{"db", "api", "web"}, "timeout": 120})
}

func testPromises(t *testing.T, store args) {
	for name, promise := range promises {
		t.Run(name, func(t *testing.T) { promise(t, newRun(t, store)) })
	}
}

func TestInFolder(t *testing.T) {
	testPromises(t, args{"path": filepath.Join(t.TempDir(), "not", "yet")})
}

func testFormat1(t *testing.T, store args) {
	got := run(with(store, args{"name": "format-1"})).survey().mustChange(t, false)
	equal(t, got.Parties, []string{"api", "db", "web"})
	equal(t, got.Reached, map[string]int{"api": 4, "db": 2})
	equal(t, got.Finished, []string{"api"})
	equal(t, got.Aborted, &spec.BarrierAbort{Party: "db", Reason: "the schema is locked", At: time.Date(2026, 12, 1, 10, 5, 0, 0, time.UTC)})
}

func TestFolderFormat1(t *testing.T) {
	folder, err := filepath.Abs("testdata")
	equal(t, err, nil)
	testFormat1(t, args{"path": folder})
}

func TestLockedFolderIsNamed(t *testing.T) {
	folder, err := os.Open(t.TempDir())
	equal(t, err, nil)
	equal(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX), nil)
	r := newRun(t, args{"path": folder.Name()})
	r.call(args{"party": "db", "step": 1, "connect_timeout": 0.1}).mustFail(t, folder.Name(), "another call still has it")
	folder.Close()
	r.arrive("db", 1).mustChange(t, true)
}

func TestUnreadableRecords(t *testing.T) {
	for content, phrase := range map[string]string{`{"version":2,"parties":7}`: "newer release", `{"vers`: "damaged", `{}`: "no version"} {
		folder := t.TempDir()
		path := filepath.Join(folder, "x.json")
		equal(t, os.WriteFile(path, []byte(content), 0o644), nil)
		r := run{"path": folder, "name": "x", "parties": "db"}
		r.arrive("db", 1).mustFail(t, path, phrase)
		kept, _ := os.ReadFile(path)
		equal(t, string(kept), content)
		equal(t, r.call(args{"state": "absent"}).Changed, phrase != "newer release")
	}
}

func TestWrongOptionsWriteNothing(t *testing.T) {
	t.Setenv("ETCDCTL_ENDPOINTS", "")
	t.Setenv("ETCDCTL_ENDPOINT", "")
	folder := t.TempDir()
	r := run{"path": folder, "name": "x", "party": "control", "parties": "control,compute", "step": 1, "wait": false}
	for phrase, wrong := range map[string]args{
		`did you mean "control"`: {"party": "contrl"},
		"step is required":       {"step": nil},
		"must not be negative":   {"step": -1},
		"cannot be given":        {"state": "finished"},
		"parties are required":   {"parties": nil},
		"a party's name":         {"parties": []string{"control", ""}},
		"option name":            {"name": strings.Repeat("/", 100)},
		"reason is required":     {"state": "aborted"},
		"must be absolute":       {"path": "here"},
		"give the option":        {"path": nil},
		"only one of":            {"endpoints": "127.0.0.1:1"},
	} {
		r.call(wrong).mustFail(t, phrase)
	}
	entries, _ := os.ReadDir(folder)
	equal(t, len(entries), 0)

	t.Setenv("ETCDCTL_ENDPOINTS", "127.0.0.1:1")
	r.call(args{}).mustChange(t, true)
}
