package openshift

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/source"
)

// Removed is a setting that the inventory has and its release no longer takes.
type Removed struct {
	// What names the variable or the key.
	What string
	// Instead is what took its place, and may be "".
	Instead string
	// Places are where it is set, in order.
	Places []source.Pos
}

// Removed returns the removed settings on the cluster's hosts.
func (c *Cluster) Removed() []Removed {
	var found []Removed
	for _, table := range rejected {
		// A release that is not stated may be any later one.
		if c.Release < table.first || c.Release > table.last || c.Stated == nil && table.last < lastRelease {
			continue
		}
		for _, variable := range table.variables {
			if places := c.places(variable.old); len(places) > 0 {
				found = append(found, Removed{variable.old, variable.instead, places})
			}
		}
	}
	return append(found, c.htpasswdFiles()...)
}

func (c *Cluster) places(variable string) []source.Pos {
	if c.inv.Spread(variable) == 0 {
		return nil
	}
	var places []source.Pos
	for _, h := range c.hosts {
		for _, value := range c.inv.Definitions(h, variable) {
			places = append(places, value.Pos)
		}
	}
	slices.SortFunc(places, source.Pos.Compare)
	return slices.Compact(places)
}

// htpasswdFiles finds providers that name their file. The installer lets that
// pass only when it is told to write the file itself.
func (c *Cluster) htpasswdFiles() []Removed {
	providers := structured(c.variable("openshift_master_identity_providers"))
	managed, known := flag(c.variable("openshift_master_manage_htpasswd"), false)
	if providers == nil || !c.UsesNodeGroups() || managed || !known {
		return nil
	}
	var found []Removed
	for _, provider := range providers.Items {
		for _, key := range []string{"file", "fileName", "file_name", "filename"} {
			if value := provider.Get(key); value != nil && provider.Get("kind").Text() == "HTPasswdPasswordIdentityProvider" {
				found = append(found, Removed{
					What:    "the key " + key + " of an htpasswd identity provider",
					Instead: "the fixed path /etc/origin/master/htpasswd",
					Places:  []source.Pos{value.Pos},
				})
			}
		}
	}
	return found
}
