// Package collection tests interlock.cluster as users get it: packed, installed
// by ansible-galaxy, and run over ssh.
package collection
