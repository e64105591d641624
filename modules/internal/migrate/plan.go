package migrate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/interlock/interlock/modules/internal/migrate/backup"
	"github.com/interlock/interlock/modules/internal/migrate/keypath"
	v2 "github.com/interlock/interlock/modules/internal/migrate/v2"
)

// planMigration is the plan of "surveyed" and "migrated".
func (r *run) planMigration(ctx context.Context) (*work, error) {
	absence, err := r.checkV2(ctx)
	if err != nil {
		return nil, err
	}
	if absence != nil {
		return nil, r.reportWithoutV2(absence)
	}

	covered, err := r.loadCoverage(ctx)
	if err != nil {
		return nil, err
	}
	unfinished := r.records.overlapping(r.selection, stateRunning, stateResetting)
	if err := r.keepHiddenCopies(ctx, unfinished); err != nil {
		return nil, err
	}
	listing, auth, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.checkUnwritten(ctx, covered, listing); err != nil {
		return nil, err
	}
	found, err := takeInventory(covered.pending(listing), func(node v2.Node) bool { return node.Expired(r.v2.Now()) })
	if err != nil {
		return nil, err
	}
	if found.live == 0 && len(unfinished) == 0 && len(covered.migrations) > 0 {
		r.reportFinished(covered.migrations)
		r.result.Msg = "already migrated, and v2 has not been written since"
		return nil, r.warnOfUnlistedHiddenKeys(ctx)
	}
	if err := r.warnOfUnlistedHiddenKeys(ctx); err != nil {
		return nil, err
	}
	if err := r.warnOfUnmatchedPaths(listing.Keys()); err != nil {
		return nil, err
	}
	r.warnOfUnmatchedExclusions(listing)
	r.warnOfUnfinishedPurges()
	if found.live == 0 && len(unfinished) == 0 {
		r.result.Msg = fmt.Sprintf("v2 was read, and has no key in %s", r.selection)
		return nil, nil
	}

	c := &copier{run: r, covered: covered, listing: listing, total: found.keys}
	c.leases = newLeases(r)
	r.advise(found)
	if err := c.check(ctx, found, auth, unfinished); err != nil {
		return nil, err
	}
	return &work{
		before: plural(found.live, "key") + " to migrate from v2",
		after:  plural(found.live, "key") + " verified in v3",
		do:     c.migrate,
	}, nil
}

// warnOfUnfinishedPurges cannot block: a restore leaves no record, and a purge
// stays unfinished until the hidden keys that it met are migrated.
func (r *run) warnOfUnfinishedPurges() {
	for _, p := range r.records.purges {
		if p.State == stateFinished || !p.Overlaps(r.selection) {
			continue
		}
		for _, backup := range p.Backups {
			r.warn("a purge of %s has not finished, so v2 may lack keys that only its backup has, %s on %s. Those are not copied unless state: restored puts them back first", p.Selection, backup.Path, backup.Host)
		}
	}
}

// reportWithoutV2 goes by the records alone.
func (r *run) reportWithoutV2(absence *v2Absence) error {
	finished := r.records.overlapping(r.selection, stateFinished)
	settled := selections(finished)
	if absence.gone {
		// Only then is it certain that nothing was put back after a purge.
		settled = append(settled, r.records.purged()...)
	}
	if !r.selection.CoveredBy(settled...) {
		return fmt.Errorf("no finished migration covers %s, and %w", r.selection, absence)
	}
	r.result.Msg = "v2 was purged and is gone"
	if len(finished) > 0 {
		r.reportFinished(finished)
		r.result.Msg = "already migrated; v2 is not served, so it was not looked at"
	}
	return nil
}

// reportFinished fills in the result from finished migrations.
func (r *run) reportFinished(finished []*migration) {
	result, digests := r.result, sha256.New()
	result.Finished = true
	result.Keys, result.Bytes, result.TTLKeys, result.HiddenKeys = 0, 0, 0, 0
	for _, m := range finished {
		s := m.Summary
		result.Keys += s.Keys
		result.Bytes += s.Bytes
		result.TTLKeys += s.TTLKeys
		result.HiddenKeys += s.HiddenKeys
		result.HiddenListed = result.HiddenListed || (s.HiddenListed && r.selection.CoveredBy(m.Selection))
		result.Digest, result.V2Index, result.V3Revision = s.Digest, s.V2Index, s.V3Revision
		result.ClientsNeedRestart = result.ClientsNeedRestart || (s.Keys > 0 && uint64(s.V3Revision) < s.V2Index)
		digests.Write([]byte(s.Digest))
		r.reportBackups(m.Backups)
	}
	if len(finished) > 1 {
		result.Digest = hex.EncodeToString(digests.Sum(nil))
	}
}

// check runs every check that comes before the first write.
func (c *copier) check(ctx context.Context, found *inventory, auth v2.Auth, unfinished []*migration) error {
	if auth.Enabled && !c.options.AllowUnauthenticated {
		protected, err := c.cluster.AuthEnabled(ctx)
		if err != nil {
			return err
		}
		if !protected {
			c.block("unauthenticated", "v2 has authentication on and v3 has not, so anyone who can connect could read the copy: enable v3 authentication, or set allow_unauthenticated: true")
		}
	}
	if err := c.adopt(ctx, found, unfinished); err != nil {
		return err
	}
	members, err := c.checkMembers(ctx)
	if err != nil {
		return err
	}
	if len(members) > 0 {
		_, err := c.agreedRevision(ctx, members)
		if errors.Is(err, errMembersDiffer) {
			c.block("members_differ", "%v. `etcdctl migrate` can cause that; replace the members that are wrong", err)
		} else if err != nil {
			return err
		}
	}
	if c.limits, err = c.limitsOf(ctx, members, found.largest+opOverhead+txnOverhead); err != nil {
		return err
	}
	if err := c.checkV3Unused(ctx, found); err != nil {
		return err
	}
	if err := c.checkKeys(ctx, members); err != nil {
		return err
	}
	return c.checkQuiet(ctx, c.listing)
}

// adopt takes over an unfinished migration, or begins a new one.
func (c *copier) adopt(ctx context.Context, found *inventory, unfinished []*migration) (err error) {
	c.migration = &migration{record: newRecord(c.selection)}
	for _, m := range unfinished {
		switch {
		case m.State == stateResetting:
			c.block("unfinished_reset", "a reset of %s was cut off: run state: reset again", m.Selection)
		case c.records.purgedSince(m, m.Selection):
			c.block("purged", "v2 was purged while the migration of %s was unfinished, and going on would remove its copies from v3: use state: restored, then state: reset", m.Selection)
		case len(unfinished) > 1:
			c.block("unfinished_migration", "the migration of %s is one of several that are unfinished: finish or reset each with its own prefixes", m.Selection)
		}
		c.migration, c.resumed = m, true
	}
	if c.owned, err = c.batchRevisions(ctx, c.migration); err != nil || len(c.owned) == 0 || found.keys > 0 {
		return err
	}
	for kv, err := range c.v3Keys(ctx, c.migration.Selection) {
		if err != nil {
			return err
		}
		if c.owned[kv.ModRevision] && kv.Lease == 0 {
			c.block("purged", "v2 has none of the keys that an unfinished migration copied, so v3 may have the only copy: to remove them, use state: reset with force and backup")
			break
		}
	}
	return nil
}

// checkV3Unused blocks if v3 has someone else's keys beside those to be copied.
func (c *copier) checkV3Unused(ctx context.Context, found *inventory) error {
	ours, err := c.batchRevisions(ctx, c.records.migrations...)
	if err != nil {
		return err
	}
	var foreign sample
	for kv, err := range c.v3Keys(ctx, found.folders()) {
		if err != nil {
			return err
		}
		if !found.tops.has(keypath.Top(keyOf(kv))) {
			continue
		}
		c.occupied = true
		if !ours[kv.ModRevision] {
			if foreign.add(keyOf(kv)); foreign.count == 3 {
				break
			}
		}
	}
	if foreign.count > 0 && !c.options.Merge {
		c.block("v3_in_use", "v3 already has keys that this module did not write, such as %s. v2 is then probably a leftover, and copying it would bring back old keys: remove it with state: purged, a backup and require_migrated: false. If both really hold live data, set merge: true", foreign)
	}
	return nil
}

// checkKeys goes through the copy without writing, for conflicts and sizes.
func (c *copier) checkKeys(ctx context.Context, members []member) error {
	var conflicts, oversized sample
	var needed int64
	for batch, err := range c.batches(c.listing) {
		if err != nil {
			return err
		}
		current, err := c.current(ctx, batch)
		if err != nil {
			return err
		}
		for i, node := range batch {
			verdict := c.judge(node, current[i])
			if verdict == conflict {
				conflicts.add(node.Key)
			}
			value := ""
			if verdict == write || (verdict == conflict && c.options.OnConflict == "overwrite") {
				value = node.Value
				if nodeSize(node)+opOverhead+txnOverhead > c.limits.bytes {
					oversized.add(node.Key)
				}
			}
			needed += storedSize(node.Key, value)
		}
	}
	c.result.Conflicts = conflicts.count
	if oversized.count > 0 {
		c.block("request_size", "v3 takes requests of up to %d bytes, which is too little for %s: raise --max-request-bytes on every member, or exclude them", c.limits.bytes, oversized)
	}
	c.checkQuota(ctx, members, needed)
	switch {
	case conflicts.count == 0 || !c.options.Merge:
	case c.options.OnConflict == "fail":
		c.block("conflicts", "v3 has another value for %s: choose with on_conflict: keep or overwrite", conflicts)
	case c.options.OnConflict == "overwrite":
		c.checkBackupPath(ctx, backup.V3, c.conflicts(ctx))
	}
	return nil
}
