package etcdcluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certs are the paths of the PEM files of one authority. The client's common
// name is "client".
type Certs struct {
	CA, ServerCert, ServerKey, ClientCert, ClientKey string

	config *tls.Config
}

// NewCerts makes an authority, and certificates for 127.0.0.1 and a client.
func NewCerts(t testing.TB) Certs {
	t.Helper()
	dir := t.TempDir()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	var authority *x509.Certificate
	var authorityKey *ecdsa.PrivateKey
	issue := func(name string) (certPath, keyPath string) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		check(err)
		cert := &x509.Certificate{
			Subject:     pkix.Name{CommonName: name},
			NotBefore:   time.Now().Add(-time.Hour),
			NotAfter:    time.Now().Add(24 * time.Hour),
			KeyUsage:    x509.KeyUsageDigitalSignature,
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
			IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		}
		if authority == nil {
			cert.IsCA, cert.BasicConstraintsValid, cert.KeyUsage = true, true, x509.KeyUsageCertSign
			authority, authorityKey = cert, key
		}
		certDER, err := x509.CreateCertificate(rand.Reader, cert, authority, &key.PublicKey, authorityKey)
		check(err)
		keyDER, err := x509.MarshalECPrivateKey(key)
		check(err)
		certPath, keyPath = filepath.Join(dir, name+".crt"), filepath.Join(dir, name+".key")
		check(os.WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
		check(os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}), 0o600))
		return certPath, keyPath
	}
	var certs Certs
	certs.CA, _ = issue("authority")
	certs.ServerCert, certs.ServerKey = issue("server")
	certs.ClientCert, certs.ClientKey = issue("client")

	pair, err := tls.LoadX509KeyPair(certs.ClientCert, certs.ClientKey)
	check(err)
	authorityPEM, err := os.ReadFile(certs.CA)
	check(err)
	certs.config = &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	certs.config.RootCAs.AppendCertsFromPEM(authorityPEM)
	return certs
}
