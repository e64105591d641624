package effect

import (
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// backupOf is the saving of a path, and of the product whose data it is.
func backupOf(from string) Effect {
	e := Effect{Kind: Backup, From: cleanPath(from)}
	if p := product.WithData(e.From); p != nil {
		e.Service = p.Name
	}
	return e
}

// withBackup adds a Backup to a Write that copies a data folder elsewhere.
func withBackup(write Effect) []Effect {
	if p := product.WithData(write.From); p != nil && product.WithData(write.Path) != p {
		return []Effect{backupOf(write.From), write}
	}
	return one(write)
}

// databaseModule handles mysql_db and its like.
func databaseModule(a args) []Effect {
	_, name := a.Module()
	e := Effect{Kind: Use, Remote: true}
	if p := product.OfModule(name); p != nil {
		e.Service = p.Name
	}
	// An import is left a Use: it loads a schema or a sample as often as a backup.
	switch a.text("state") {
	case "dump":
		e.Kind = Backup
	case "restore":
		e.Kind = Restore
	}
	return one(e)
}

// reloadsSettings reports whether a query makes its server read its configuration again.
func reloadsSettings(query string) bool {
	return strings.Contains(strings.ToLower(query), "pg_reload_conf")
}

// postgresSetting changes a setting through the server, which applies at once all those that need no restart.
func postgresSetting(a args) []Effect {
	server := product.OfService("postgresql")
	effects := one(Effect{Kind: Use, Service: server.Name, Remote: true})
	if name := a.text("name", "param"); among(name, server.RestartSettings) {
		write := edited("postgresql.auto.conf")
		write.RestartSetting = name
		effects = append(effects, write)
	}
	return effects
}
