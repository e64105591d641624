// Package config reads .interlock.yml, in which a team says how its playbooks
// are run and what only it knows about its clusters.
package config

import (
	_ "embed" // for Schema
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
)

// Version is the newest format that this release reads.
const Version = 1

// Schema is the JSON Schema of the file, for editors.
//
//go:embed schema.json
var Schema string

// Config is a project's settings. The zero value is a project without any.
type Config struct {
	// Root is the folder from which its patterns start.
	Root      string
	Strict    bool
	Exclude   []Pattern
	Playbooks []Playbook
	// Levels override the severity of rules, by name.
	Levels map[string]Level
	// Declared has no Intents: they are in Playbooks.
	Declared rules.Declared
}

// Level is what a team makes of a rule's findings.
type Level string

// The levels.
const (
	Off     Level = "off"
	Warning Level = "warning"
	Error   Level = "error"
)

// Playbook says how the playbooks that match a pattern are run.
type Playbook struct {
	Path Pattern
	// Inventories are alternatives, each a list of sources that are read together.
	Inventories [][]string
	Vars        source.Vars
	Intent      string
}

// Excludes reports whether a path, or a folder above it, is excluded.
func (c *Config) Excludes(path string) bool {
	for _, pattern := range c.Exclude {
		if pattern.Covers(c.relative(path)) {
			return true
		}
	}
	return false
}

// For returns how a playbook is run. Of several entries that match, the first
// to give a setting wins.
func (c *Config) For(path string) Playbook {
	var merged Playbook
	for _, entry := range c.Playbooks {
		if !entry.Path.Matches(c.relative(path)) {
			continue
		}
		if merged.Inventories == nil {
			merged.Inventories = entry.Inventories
		}
		if merged.Vars == nil {
			merged.Vars = entry.Vars
		}
		if merged.Intent == "" {
			merged.Intent = entry.Intent
		}
	}
	return merged
}

// Names reports whether a playbook is listed by its own name, not by a pattern.
func (c *Config) Names(path string) bool {
	for _, entry := range c.Playbooks {
		if string(entry.Path) == c.relative(path) {
			return true
		}
	}
	return false
}

func (c *Config) relative(path string) string { return strings.TrimPrefix(path, c.Root+"/") }

// Pattern is a path from the project's root, in which * stands for any part of
// a name and ** for any number of folders.
type Pattern string

// Matches reports whether a path from the root fits the pattern.
func (p Pattern) Matches(path string) bool {
	return matchParts(strings.Split(string(p), "/"), strings.Split(path, "/"))
}

// Covers reports whether a path, or a folder above it, fits the pattern.
func (p Pattern) Covers(path string) bool { return (p + "/**").Matches(path) }

func (p Pattern) isLiteral() bool { return !strings.ContainsAny(string(p), "*?[") }

func matchParts(pattern, path []string) bool {
	// On a mismatch only the latest ** needs to take one more folder.
	at, star, resume := 0, -1, 0
	for i := 0; i < len(path); {
		switch {
		case at < len(pattern) && pattern[at] == "**":
			star, resume = at, i
			at++
		case at < len(pattern) && matchName(pattern[at], path[i]):
			at, i = at+1, i+1
		case star >= 0:
			resume++
			at, i = star+1, resume
		default:
			return false
		}
	}
	for at < len(pattern) && pattern[at] == "**" {
		at++
	}
	return at == len(pattern)
}

func matchName(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name) // patterns are checked when read
	return matched || pattern == name
}
