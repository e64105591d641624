package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/openshift"
	"github.com/interlock/interlock/lint/internal/source"
)

func init() {
	register(&Rule{
		Name:     "unmet-requirement",
		Summary:  "The inventory lacks a group that the installer needs, or fails a declared requirement.",
		Protects: Inventories,
		Severity: Error,
		CheckInventory: func(p *Pass) {
			if p.Inventory.Dynamic {
				return
			}
			if cluster := openshiftOf(p); cluster != nil {
				for _, group := range cluster.NeededGroups() {
					if len(p.Inventory.Members(group)) == 0 {
						p.Report(Finding{
							Pos: groupDeclaration(p.Inventory, group), Cause: group, Doubts: sampleDoubt(p) | fixtureDoubt(p),
							Message: "the OpenShift installer needs a host in " + group + ", and there is none",
							Help:    missingGroupHelp(p.Inventory, group, "list a host under "+group+"; one host may be in several groups"),
						})
					}
				}
			}
			for _, need := range p.Project.Declared.Requirements {
				checkRequirement(p, need)
			}
		},
	})
}

// missingGroupHelp puts a likely misspelling before other advice.
func missingGroupHelp(inv *inventory.Inventory, group, advice string) string {
	if similar := nearest.Name(group, inv.GroupNames()); inv.Group(group) == nil && similar != "" {
		return fmt.Sprintf("is %s meant to be %s? If not, %s", similar, group, advice)
	}
	return advice
}

func checkRequirement(p *Pass, need Requirement) {
	group := cmp.Or(need.Group, inventory.All)
	members := p.Inventory.Members(group)
	if need.Min == 0 && need.Max == 0 {
		need.Min = 1
	}
	certain, possible := 0, 0
	for _, h := range members {
		labelled, labelKnown := hasLabel(p, h, need.Label)
		set, variableKnown := hasVariable(p.Inventory.HostVariable(h, need.Variable), need)
		if labelled && set && !h.Many {
			certain++
		}
		if (labelled || !labelKnown) && (set || !variableKnown) {
			possible++
		}
	}
	tooFew, tooMany := possible < need.Min && !anyOf(members, standsForMany), need.Max > 0 && certain > need.Max
	if !tooFew && !tooMany {
		return
	}
	count, bound := certain, fmt.Sprint("at most ", need.Max)
	if tooFew {
		count, bound = possible, fmt.Sprint("at least ", need.Min)
	}
	mayBeSetUnseen := p.Inventory.Opaque() && need.Variable != "" && (p.Inventory.Spread(need.Variable) == 0 || p.Inventory.Template)
	f := Finding{
		Pos: cmp.Or(groupDeclaration(p.Inventory, group), need.Pos), Hosts: group, Cause: group + requirementFilter(need) + " " + bound,
		Doubts:  doubt.If(mayBeSetUnseen, doubt.UnseenCure),
		Message: fmt.Sprintf("%s has %s%s, and must have %s", group, countedHosts(count), requirementFilter(need), bound),
		Help:    missingGroupHelp(p.Inventory, group, "change the inventory, or the requirement in .interlock.yml"),
	}
	if need.Pos.Path != "" {
		f.Trace = []Note{{need.Pos, "required here"}}
	}
	p.Report(f)
}

// requirementFilter words which hosts a requirement counts.
func requirementFilter(need Requirement) string {
	var parts []string
	if need.Label != "" {
		parts = append(parts, "the label "+need.Label)
	}
	switch {
	case need.Variable == "":
	case need.Value == nil:
		parts = append(parts, need.Variable+" set")
	case inventory.IsSecret(need.Variable):
		parts = append(parts, "the required "+need.Variable)
	default:
		parts = append(parts, need.Variable+"="+*need.Value)
	}
	if parts == nil {
		return ""
	}
	return " with " + listed(parts)
}

func hasLabel(p *Pass, h *inventory.Host, label string) (has, known bool) {
	if label == "" {
		return true, true
	}
	ofNodes := shared(p, "node labels", func(p *Pass) map[*inventory.Host]openshift.Labels {
		labels := map[*inventory.Host]openshift.Labels{}
		if cluster := openshiftOf(p); cluster != nil {
			for _, node := range cluster.Nodes() {
				labels[node.Host] = node.Labels
			}
		}
		return labels
	})
	labels, isNode := ofNodes[h]
	if !isNode {
		labels = openshift.ReadLabels(p.Inventory.HostVariable(h, "node_labels"))
	}
	return labels != nil && openshift.Selector(label).Matches(labels), labels != nil
}

func hasVariable(value *source.Node, need Requirement) (has, known bool) {
	switch {
	case need.Variable == "":
		return true, true
	case value == nil || need.Value == nil:
		return value != nil, true
	case value.Kind == source.Vault || inventory.HasPlaceholder(value.Text()):
		return false, false
	}
	// An INI file spells a boolean True or true.
	return value.Text() == *need.Value || *need.Value == strings.ToLower(value.Text()) && (*need.Value == "true" || *need.Value == "false"), true
}
