package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
)

// The evidence in this file is what the tasks around a write notify.

func (o *ownership) sameFileNotifies(write *Event) (owners []owner) {
	for _, other := range o.byName[path.Base(write.Path)] {
		if other.Step.Pos != write.Step.Pos && effect.SameFile(other.Path, write.Path) && (other.Path == write.Path || !other.Step.Looped) {
			for _, service := range refreshedBy(other.Step) {
				owners = addOwner(owners, owner{service: service, reloadable: true, firm: !other.Step.Looped && !isShared(write.Path, service), why: "another task that changes the file notifies it"})
			}
		}
	}
	return owners
}

func (o *ownership) neighboursNotify(write *Event) (owners []owner) {
	folder := path.Dir(write.Path)
	if strings.Count(folder, "/") < 2 && !effect.Unknown(folder) || folder == "/etc/default" || folder == "/etc/sysconfig" || effect.IsHelper(write.Path) {
		return nil
	}
	// A folder that also holds files which need no restart proves little.
	exception := !slices.ContainsFunc(o.silent[folder], func(other *Event) bool {
		return other.Path != write.Path && path.Ext(other.Path) == path.Ext(write.Path)
	})
	for _, other := range o.byFolder[folder] {
		if writtenTogether(other.Step, write.Step) && other.Service == "" {
			alike := path.Ext(other.Path) == path.Ext(write.Path) && path.Ext(write.Path) != ""
			for _, service := range refreshedBy(other.Step) {
				if exception || strings.Contains(write.Path, effect.Family(service)) && (alike || effect.IsCertificate(write.Path)) {
					owners = addOwner(owners, owner{service: service, reloadable: true, firm: alike && exception, why: "the tasks that write beside it notify it"})
				}
			}
		}
	}
	return owners
}

// byRole gives a file to the one service that the other writes of its role notify.
func (o *ownership) byRole(write *Event) (owners []owner) {
	isKey := effect.IsKeyStore(write.Path)
	if write.Delegate != "" || !isKey && (write.Tree || effect.IsHelper(write.Path) || !effect.IsConfigName(write.Path) && !effect.IsCertificate(write.Path)) {
		return nil
	}
	for _, other := range o.notifying {
		if writtenTogether(other.Step, write.Step) {
			for _, service := range slices.DeleteFunc(refreshedBy(other.Step), effect.AppliesHostSettings) {
				named := effect.IsNamedAfter(write.Path, service)
				if isKey || named || effect.Unknown(path.Dir(write.Path)) {
					owners = addOwner(owners, owner{
						service: service, reloadable: !isKey, firm: isKey || effect.IsNamedAfter(path.Dir(write.Path), service) && !o.isOddKind(write),
						why: "the tasks that configure it alongside notify it",
					})
				}
			}
		}
	}
	if len(owners) > 1 {
		return nil
	}
	return owners
}

// isOddKind recognises structured data in a folder whose files that do notify
// are all in some other format. It is usually a helper's, unless it is the folder's own config.
func (o *ownership) isOddKind(write *Event) bool {
	kind, others := path.Ext(write.Path), o.byFolder[path.Dir(write.Path)]
	isMain := path.Base(write.Path) == "config"+kind || path.Base(write.Path) == path.Base(path.Dir(write.Path))+kind
	return (kind == ".json" || kind == ".yml" || kind == ".yaml") && !isMain && len(others) > 0 &&
		!slices.ContainsFunc(others, func(other *Event) bool { return path.Ext(other.Path) == kind })
}

// isShared recognises a file such as /etc/hosts, which every program reads.
func isShared(file, service string) bool {
	owning, _ := product.OfPath(file)
	return path.Dir(file) == "/etc" && owning == nil && !effect.IsNamedAfter(file, service)
}
