package rules

import (
	"fmt"
	"path"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "string-boolean",
		Summary:  "A false or no that is really a string is used as a condition, where it counts as true.",
		Protects: Inventories,
		Severity: Error,
		Check: func(p *Pass) {
			for _, use := range p.FalseStrings {
				reportFalseString(p, use, "used as a condition", Fix{Kind: AddBool, At: use.Pos, Text: use.Name})
			}
			for use := range flowOf(p).Uses() {
				if use.Part == simulate.InTemplate || use.Part == simulate.InOption {
					for _, given := range use.FalseStrings() {
						reportFalseString(p, given, "an `if` in this template tests it", Fix{})
					}
				}
			}
		},
	})
}

func reportFalseString(p *Pass, use simulate.FalseString, how string, fix Fix) {
	help := "write `" + use.Name + " | bool`"
	if use.AlsoText || anyOf(p.Project.Inventories, func(inv *inventory.Inventory) bool { return simulate.HoldsText(inv, use.Name) }) {
		help, fix = "write it as False, or leave it empty: `| bool` would make another host's text false too", Fix{}
	}
	why := "set as a string: INI files and `-e name=value` make only True and False booleans"
	if ext := path.Ext(use.SetAt.Path); ext == ".yml" || ext == ".yaml" || ext == ".json" {
		why = "set as a string, by its quotes"
	}
	f := Finding{
		Pos: use.Pos, Cause: use.Name, Fix: fix,
		Message: fmt.Sprintf("%s is the string %q here, which counts as true", use.Name, use.Text),
		Trace:   []Note{{use.SetAt, why}, {use.Pos, how}},
		Help:    help,
	}
	if !use.Declared {
		p.Report(f)
		return
	}
	// Users may all give another value, and one edit mends every use.
	f.Doubts, f.Help, f.Fix = doubt.MayNotMatter, "write it without quotes where it is set, or write `"+use.Name+" | bool`", Fix{}
	p.ReportOnce(use.SetAt, f)
}
