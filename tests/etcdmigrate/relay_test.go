//go:build e2e

package etcdmigrate

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// relay stands between the module and the members. It can hold the module's
// requests at a chosen one, which puts a fault at an exact point of a run.
type relay struct {
	endpoints []string

	mu sync.Mutex
	// chunks counts the reads from the module since arm.
	chunks  int
	trigger func(chunk int, text []byte) bool
	reached chan struct{}
	resume  chan struct{}
	// cut drops whatever the module has sent and the members have yet to get.
	cut atomic.Bool
}

func (s *site) newRelay() *relay {
	r := &relay{}
	for _, m := range s.Members {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.t.Fatal(err)
		}
		s.t.Cleanup(func() { listener.Close() })
		r.endpoints = append(r.endpoints, "http://"+listener.Addr().String())
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				go r.forward(client, strings.TrimPrefix(m.URL, "http://"))
			}
		}()
	}
	return r
}

func (r *relay) forward(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		client.Close()
	}()
	const overlap = 64
	var tail []byte
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		tail = append(tail[max(0, len(tail)-overlap):], buffer[:n]...)
		if r.pass(tail); r.cut.Load() {
			return
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (r *relay) pass(text []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.chunks++; r.trigger != nil && r.trigger(r.chunks, text) {
		r.trigger = nil
		close(r.reached)
		<-r.resume
	}
}

// interrupt runs the module and calls fault when trigger first holds, with
// all requests held until it returns or calls release.
func (r *relay) interrupt(s *site, trigger func(int, []byte) bool, fault func(p *process, release func()), state string, extra ...options) (_ result, struck bool) {
	s.t.Helper()
	reached, resume := make(chan struct{}), make(chan struct{})
	r.mu.Lock()
	r.chunks, r.trigger, r.reached, r.resume = 0, trigger, reached, resume
	r.mu.Unlock()
	release := sync.OnceFunc(func() { close(resume) })
	defer release()

	p := s.start(state, append([]options{{"endpoints": r.endpoints}}, extra...)...)
	select {
	case <-reached:
		fault(p, release)
		struck = true
	case <-p.done:
	}
	release()
	return p.wait(), struck
}

// at runs the module, and calls fault just before its first request with this text.
func (s *site) at(text string, fault func(*process), state string, extra ...options) result {
	s.t.Helper()
	trigger := func(_ int, chunk []byte) bool { return bytes.Contains(chunk, []byte(text)) }
	relay := s.newRelay()
	r, struck := relay.interrupt(s, trigger, func(p *process, _ func()) {
		fault(p)
		select {
		case <-p.done:
			relay.cut.Store(true) // Or a dead module's request would land during the test's next step.
		default:
		}
	}, state, extra...)
	if !struck {
		s.t.Fatalf("the module never sent %q: %s", text, r.text)
	}
	return r
}

// Texts that mark the steps of a migration.
const (
	copying   = `"step":"copying"`
	verifying = `"step":"verifying"`
	comparing = `"step":"comparing members"`
	finishing = `"state":"finished"`
)
