package effect

import "github.com/interlock/interlock/lint/internal/effect/product"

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
