// App is the one program in the lab's container image. Its flags make it
// behave like the servers that a static pod may hold.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var (
	listen       = flag.String("listen", "", "answer HTTP at this address")
	cert         = flag.String("tls", "", "serve HTTPS with the certificate and key in this PEM file")
	clientCA     = flag.String("client-ca", "", "with --tls, demand a client certificate signed by the one in this PEM file")
	say          = flag.String("say", "ok", "what to log at the start and to answer")
	healthyAfter = flag.Duration("healthy-after", 0, "answer 503 for this long")
	healthyIf    = flag.String("healthy-if", "", "answer 503 while this file is missing")
	linger       = flag.Duration("linger", 0, "keep running for this long after SIGTERM")
	crashAfter   = flag.Duration("crash-after", -1, "exit with code 3 after this long")
	finish       = flag.Bool("finish", false, "exit with code 0 at once")
	events       = flag.String("events", "", "append each start, healthy and exit, with its Unix time in nanoseconds, to this file")
)

func main() {
	flag.Parse()
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	log.Print(*say)
	record("start", time.Now())

	if *finish {
		return
	}
	if *crashAfter >= 0 {
		time.AfterFunc(*crashAfter, func() {
			log.Print("fatal: cannot reach the storage backend")
			os.Exit(3)
		})
	}
	if *listen != "" {
		go serve()
	}
	<-terminated
	time.Sleep(*linger)
	record("exit", time.Now())
}

func serve() {
	healthy := time.Now().Add(*healthyAfter)
	record("healthy", healthy)
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		if _, err := os.Stat(*healthyIf); time.Now().Before(healthy) || *healthyIf != "" && err != nil {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, *say)
	})
	server := http.Server{Addr: *listen}
	if *clientCA != "" {
		authority, err := os.ReadFile(*clientCA)
		if err != nil {
			log.Fatal(err)
		}
		server.TLSConfig = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
		server.TLSConfig.ClientCAs.AppendCertsFromPEM(authority)
	}
	if *cert != "" {
		log.Fatal(server.ListenAndServeTLS(*cert, *cert))
	}
	log.Fatal(server.ListenAndServe())
}

func record(event string, at time.Time) {
	if *events == "" {
		return
	}
	file, err := os.OpenFile(*events, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, event, at.UnixNano())
}
