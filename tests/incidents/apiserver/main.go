// Apiserver stands in for a Kubernetes API server. It picks its storage
// backend once, at the start, keeps creating keys, and lists in /srv/acked each
// one that etcd acknowledged. It is healthy while it can write and read back.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

var (
	etcd    = flag.String("etcd", "", "etcd's client URL")
	backend = flag.String("storage-backend", "", "etcd2 or etcd3")
	config  = flag.String("config", "", "a file with the line `storage-backend: ...`, instead of that flag")

	client = http.Client{Timeout: 10 * time.Second}
)

func main() {
	flag.Parse()
	if *config != "" {
		text, err := os.ReadFile(*config)
		if err != nil {
			log.Fatal(err)
		}
		*backend = strings.TrimSpace(strings.TrimPrefix(string(text), "storage-backend:"))
	}
	acked, err := os.OpenFile("/srv/acked", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		log.Fatal(err)
	}

	var healthy atomic.Bool
	http.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) {
		if !healthy.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	go func() { log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil)) }()

	host, _ := os.Hostname()
	for ; ; time.Sleep(300 * time.Millisecond) {
		key := fmt.Sprintf("/registry/pods/%s-%d", host, time.Now().UnixNano())
		stored := store(key)
		if stored {
			fmt.Fprintln(acked, *backend, key)
		}
		healthy.Store(stored)
	}
}

func store(key string) bool {
	switch *backend {
	case "etcd2":
		return answers("PUT", "/v2/keys"+key+"?value=pod", nil, `"node"`) && answers("GET", "/v2/keys"+key, nil, `"pod"`)
	case "etcd3":
		put, _ := json.Marshal(map[string][]byte{"key": []byte(key), "value": []byte("pod")})
		get, _ := json.Marshal(map[string][]byte{"key": []byte(key)})
		return answers("POST", "/v3/kv/put", put, `"revision"`) && answers("POST", "/v3/kv/range", get, `"kvs"`)
	}
	log.Fatalf("unknown storage backend %q", *backend)
	return false
}

func answers(method, path string, body []byte, want string) bool {
	request, err := http.NewRequest(method, *etcd+path, bytes.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	response, err := client.Do(request)
	if err != nil {
		log.Print(err)
		return false
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return bytes.Contains(answer, []byte(want))
}
