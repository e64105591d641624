// Package baseline keeps the findings and unreadable files that a team has
// accepted for now, so that only new ones are reported.
package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock/interlock/lint/internal/atomicfile"
	"github.com/interlock/interlock/lint/internal/display"
	"github.com/interlock/interlock/lint/internal/source"
)

// DefaultName is the file, in the project's root, that is used unless another is named.
const DefaultName = ".interlock-baseline.json"

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

// Baseline is the content of the file. Paths start from the project's root.
type Baseline struct {
	Version  int       `json:"version"`
	Findings []Finding `json:"findings"`
	Problems []Problem `json:"problems"`
}

// Finding is matched by its fingerprint; the rest is for whoever reads the file.
type Finding struct {
	Path        string `json:"path"`
	Rule        string `json:"rule"`
	Fingerprint string `json:"fingerprint"`
	Message     string `json:"message"`
}

// Problem is an unreadable file, or a part of one.
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// key leaves out numbers, since a message may cite a line.
func (p Problem) key() string {
	return p.Path + "\x00" + strings.Join(strings.FieldsFunc(p.Message, unicode.IsDigit), "")
}

// Read loads a baseline. An error is a *source.Problem.
func Read(files *source.Files, path string) (*Baseline, error) {
	text, err := files.Text(path)
	if err != nil {
		return nil, err
	}
	var b Baseline
	err = json.Unmarshal([]byte(text), &b)
	problem := &source.Problem{Pos: source.Start(files.Real(path))}
	switch {
	case b.Version > Version:
		problem.Message = fmt.Sprintf("the baseline has version %d, and this release reads up to version %d: upgrade interlock", b.Version, Version)
	case err != nil:
		offset, cause := int64(0), err.Error()
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
		} else if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset, cause = kind.Offset, "the value here is of the wrong kind"
		}
		problem.Pos.Line += strings.Count(text[:min(int(offset), len(text))], "\n")
		problem.Message = "not a baseline: " + cause
	case b.Version < 1 || b.Findings == nil:
		problem.Message = `not a baseline: it needs "version" and "findings"`
	default:
		return &b, nil
	}
	return nil, problem
}

// Write replaces the file whole, or leaves it as it was.
func (b *Baseline) Write(path string) error {
	sorted := Baseline{Version, append([]Finding{}, b.Findings...), append([]Problem{}, b.Problems...)}
	slices.SortFunc(sorted.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	slices.SortFunc(sorted.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	var out bytes.Buffer
	if err := display.JSON(&out, sorted); err != nil {
		return err
	}
	if err := atomicfile.Write(path, out.Bytes()); err != nil {
		return fmt.Errorf("writing the baseline %s: %w", path, err)
	}
	return nil
}

// Matcher lets each entry of a baseline stand for one finding or problem, so
// that a second of the same kind is still new.
type Matcher map[string]int

// Matcher returns a matcher with every entry unused.
func (b *Baseline) Matcher() Matcher {
	unused := Matcher{}
	for _, finding := range b.Findings {
		unused[finding.Fingerprint]++
	}
	for _, problem := range b.Problems {
		unused[problem.key()]++
	}
	return unused
}

// TakeFinding reports whether an entry accepts the finding, and uses it up.
func (m Matcher) TakeFinding(f Finding) bool { return m.take(f.Fingerprint) }

// TakeProblem reports whether an entry accepts the problem, and uses it up.
func (m Matcher) TakeProblem(p Problem) bool { return m.take(p.key()) }

func (m Matcher) take(key string) bool {
	if m[key] == 0 {
		return false
	}
	m[key]--
	return true
}

// Rest uses up, and returns, the entries of the matcher's baseline that matched nothing.
func (m Matcher) Rest(b *Baseline) Baseline {
	return Baseline{
		Findings: slices.DeleteFunc(slices.Clone(b.Findings), func(f Finding) bool { return !m.TakeFinding(f) }),
		Problems: slices.DeleteFunc(slices.Clone(b.Problems), func(p Problem) bool { return !m.TakeProblem(p) }),
	}
}
