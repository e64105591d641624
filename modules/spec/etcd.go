package spec

import (
	"errors"
	"strings"
)

// EtcdOptions say how to reach an etcd cluster. The module that embeds them
// declares its own timeout, and decides whether endpoints are required.
type EtcdOptions struct {
	Endpoints  []string `option:"endpoints" env:"ETCDCTL_ENDPOINTS,ETCDCTL_ENDPOINT" doc:"The cluster's client URLs, as a list or separated by commas. One with no scheme uses https when a certificate is given, and http otherwise. There is no default."`
	CACert     string   `option:"ca_cert,path" env:"ETCDCTL_CACERT,ETCDCTL_CA_FILE" doc:"The PEM file of the authority that signed the servers' certificates. Without it, the system's authorities are used."`
	ClientCert string   `option:"client_cert,path" env:"ETCDCTL_CERT,ETCDCTL_CERT_FILE" doc:"The PEM file of the client's certificate."`
	ClientKey  string   `option:"client_key,path" env:"ETCDCTL_KEY,ETCDCTL_KEY_FILE" doc:"The PEM file of the client certificate's key."`
	User       string   `option:"user" env:"ETCDCTL_USER,ETCDCTL_USERNAME" doc:"The user to log in as. As in etcdctl, it may be \"name:password\" when no password is given."`
	Password   string   `option:"password,secret" env:"ETCDCTL_PASSWORD" doc:"The user's password."`
}

// Login returns the user's name and password, however they were given.
func (o EtcdOptions) Login() (user, password string) {
	if o.Password != "" {
		return o.User, o.Password
	}
	user, password, _ = strings.Cut(o.User, ":")
	return user, password
}

// Validate checks the options against each other.
func (o EtcdOptions) Validate() error {
	switch user, password := o.Login(); {
	case (o.ClientCert == "") != (o.ClientKey == ""):
		return errors.New("options client_cert and client_key must be given together")
	case user == "" && password != "":
		return errors.New("option password needs user")
	case user != "" && password == "":
		return errors.New("option user needs password")
	}
	return nil
}
