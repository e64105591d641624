package simulate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

func (e *env) serial(node *source.Node) Serial {
	if node.IsNull() {
		return Serial{}
	}
	value := jinja.Eval(node, e)
	serial := Serial{Variable: !jinja.Known(value)}
	value = jinja.Assume(value)
	sizes, isList := jinja.Items(value)
	if !isList {
		sizes = []jinja.Value{value}
	}
	for _, size := range sizes {
		if !jinja.Known(size) {
			return Serial{Variable: true, Unknown: true}
		}
		serial.Sizes = append(serial.Sizes, strings.TrimSpace(jinja.Show(size)))
	}
	const manyHosts = 1000
	if len(serial.Sizes) > 0 && batchSize(serial.Sizes[0], manyHosts) >= manyHosts {
		serial.Sizes = nil
	}
	return serial
}

// batchSize reads a count or a percentage, which rounds down to at least one host.
func batchSize(size string, hosts int) int {
	number, isPercentage := strings.CutSuffix(size, "%")
	n, err := strconv.Atoi(number)
	switch {
	case err != nil || n < 0 || n == 0 && !isPercentage:
		return hosts
	case isPercentage:
		return max(1, int(float64(n)/100*float64(hosts)))
	}
	return n
}

func batches(hosts []*inventory.Host, sizes []string) (all [][]*inventory.Host) {
	for total := len(hosts); len(hosts) > 0; {
		size := len(hosts)
		if len(sizes) > 0 {
			size = min(size, batchSize(sizes[min(len(all), len(sizes)-1)], total))
		}
		all, hosts = append(all, hosts[:size]), hosts[size:]
	}
	return all
}

func inOrder(hosts []*inventory.Host, order string) []*inventory.Host {
	hosts = slices.Clone(hosts)
	if strings.HasSuffix(order, "sorted") {
		slices.SortFunc(hosts, func(a, b *inventory.Host) int { return strings.Compare(a.Name, b.Name) })
	}
	if strings.HasPrefix(order, "reverse_") {
		slices.Reverse(hosts)
	}
	return hosts
}

// setOf returns the set of some of the play's hosts, which are usually all of them.
func (p *Play) setOf(hosts []*inventory.Host) logic.HostSet {
	if len(hosts) == len(p.listed) {
		return p.listedSet
	}
	return inventory.SetOf(hosts)
}

// leaders returns the first host of each batch among those that get this far.
func (p *Play) leaders(reached *logic.Cond) *logic.Cond {
	if p.Batches == nil {
		return logic.True
	}
	var leaders []int
	possible := reached.PossibleHosts()
	for _, batch := range p.Batches {
		if i := slices.IndexFunc(batch, func(h *inventory.Host) bool { return possible.Has(h.Index) }); i >= 0 {
			leaders = append(leaders, batch[i].Index)
		}
	}
	return logic.In(logic.HostsOf(leaders...))
}

// toWholeBatch gives each batch the answer that a condition has for its host
// among leaders, as run_once does with results and facts.
func (p *Play) toWholeBatch(c, leaders *logic.Cond) *logic.Cond {
	chosen := leaders.PossibleHosts()
	return logic.ReplaceHosts(c, func(hosts logic.HostSet) *logic.Cond {
		var spread []*inventory.Host
		hosts = hosts.Intersect(chosen)
		for _, batch := range p.Batches {
			switch {
			case !slices.ContainsFunc(batch, func(h *inventory.Host) bool { return hosts.Has(h.Index) }):
			case spread == nil:
				spread = slices.Clip(batch)
			default:
				spread = append(spread, batch...)
			}
		}
		return logic.In(p.setOf(spread))
	})
}

// isSpoilt reports whether so many hosts of a batch failed in this play that the playbook ends.
func (p *playState) isSpoilt(batch []*inventory.Host, failed logic.HostSet) bool {
	count := p.setOf(batch).Intersect(failed).Without(p.failedEarlier).Len()
	tolerated, err := strconv.ParseFloat(p.MaxFailPercentage, 64)
	return count == len(batch) || err == nil && float64(count)/float64(len(batch)) > tolerated/100
}

// failSpoiltBatches stops the rest of a batch as soon as max_fail_percentage is exceeded.
func (w *walker) failSpoiltBatches() {
	failed := w.failed.CertainHosts()
	for _, batch := range w.play.Batches {
		if w.play.isSpoilt(batch, failed) {
			w.setFailed(logic.Or(w.failed, logic.In(w.play.setOf(batch))))
		}
	}
}

// mayEndPlaybook reports whether a possible failure could spoil a batch.
func (w *walker) mayEndPlaybook(fails *logic.Cond) bool {
	if w.play.Batches == nil {
		return w.play.MaxFailPercentage != "" || logic.Implies(HostsOf(w.play.active), HostsOf(fails))
	}
	lost := w.failed.PossibleHosts().Union(w.doubt)
	return slices.ContainsFunc(w.play.Batches, func(batch []*inventory.Host) bool { return w.play.isSpoilt(batch, lost) })
}

// settleBatches drops the batches after one that ends the play or, being spoilt, the playbook.
func (w *walker) settleBatches() {
	play := w.play
	if play.Batches == nil {
		w.stopped = w.stopped || w.failed != logic.False && logic.Implies(play.Hosts, w.failed) && !w.Standalone
		return
	}
	failed := w.failed.CertainHosts()
	for i, batch := range play.Batches {
		switch {
		case play.endsPlay.Overlaps(play.setOf(batch)):
			w.undoPlayFor(inventory.SetOf(slices.Concat(play.Batches[i+1:]...)))
		case play.isSpoilt(batch, failed):
			w.stopped = true
		default:
			continue
		}
		play.Batches = play.Batches[:i+1]
		return
	}
}

// undoPlayFor takes back the failures and facts of hosts whose batch never starts.
func (w *walker) undoPlayFor(hosts logic.HostSet) {
	others := logic.Not(logic.In(hosts.Without(w.play.failedEarlier)))
	w.failed = logic.And(w.failed, others)
	for _, store := range []map[string][]assignment{w.facts.set, w.facts.included} {
		for _, assignments := range store {
			for i, a := range assignments {
				if a.version > w.play.factsBefore {
					assignments[i].when = logic.And(a.when, others)
				}
			}
		}
	}
}
