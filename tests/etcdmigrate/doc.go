// Package etcdmigrate tests the built etcd_migrate against real clusters. It
// imports nothing of the module: it judges it by what etcd and the files hold.
package etcdmigrate
