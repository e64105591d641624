package config

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// Draft is what a first configuration is written from. Paths start from the root.
type Draft struct {
	// Playbooks are those that no other imports.
	Playbooks   []string
	Inventories []string
	// InventoryIsSample says that an inventory may not describe real hosts.
	InventoryIsSample bool
	Exclude           []string
}

// String returns the text of the file. A playbook is paired with an inventory
// only where there is no choice, since a wrong pair hides findings.
func (d Draft) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "---\n# Settings of the Interlock linter. `interlock schema` describes every key.\nversion: %d\n", Version)
	if len(d.Exclude) > 0 {
		out.WriteString("\n# Not checked.\nexclude:\n")
		for _, pattern := range d.Exclude {
			fmt.Fprintf(&out, "  - %s\n", scalar(pattern))
		}
	}
	paired := len(d.Inventories) == 1 && !d.InventoryIsSample
	if len(d.Playbooks) > 0 {
		out.WriteString("\n# The playbooks that no other imports. Those not listed are checked all the same.\n")
		if !paired && len(d.Inventories) > 0 {
			out.WriteString("# For exact hosts, give each `inventories: [...]`. The project has:\n")
			for _, path := range d.Inventories {
				fmt.Fprintf(&out, "#   %s\n", scalar(path))
			}
		}
		out.WriteString("playbooks:\n")
	}
	for _, path := range d.byFolder() {
		fmt.Fprintf(&out, "  - path: %s\n", scalar(path))
		if paired {
			fmt.Fprintf(&out, "    inventories: [%s]\n", scalar(d.Inventories[0]))
		}
	}
	out.WriteString(`
# rules:
#   fixed-sleep: "off"  # or warning, or error

# services:  # files that a service reads only when it starts
#   billing: [/opt/shared/billing/*.conf]

# quorums:  # services of which a majority must stay up
#   - {group: ledgers, service: ledger}

# scale_up:
#   - {new: joining_workers, existing: workers}

# requirements:  # on every inventory
#   - {group: masters, min: 3}
`)
	return out.String()
}

// byFolder gives patterns instead of names, so that renaming a playbook does
// not break the file and a new one is paired too.
func (d Draft) byFolder() []string {
	var patterns []string
	count := map[string]int{}
	for _, path := range d.Playbooks {
		count[folderPattern(path)]++
	}
	for _, path := range d.Playbooks {
		const few = 3
		switch pattern := folderPattern(path); {
		case count[pattern] > few:
			patterns, count[pattern] = append(patterns, pattern), 0
		case count[pattern] > 0:
			patterns = append(patterns, path)
		}
	}
	return patterns
}

func folderPattern(path string) string {
	return filepath.Join(filepath.Dir(path), "*"+filepath.Ext(path))
}

// scalar quotes text unless YAML surely reads it as it is.
func scalar(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if node, _ := source.Parse(text, source.Pos{}); strings.Trim(text, plain) == "" && node != nil && node.Value == text {
		return text
	}
	return strconv.Quote(text)
}
