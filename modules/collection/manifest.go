package collection

import (
	"fmt"
	"io/fs"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/version"
)

// entry is a file or folder as ansible-galaxy lists it.
type entry struct {
	Name         string  `json:"name"`
	Type         string  `json:"ftype"`
	ChecksumType *string `json:"chksum_type"`
	SHA256       *string `json:"chksum_sha256"`
	Format       int     `json:"format"`
}

func (f Files) entry(name string) entry {
	if file, ok := f[name]; ok {
		return entry{name, "file", new("sha256"), new(file.SHA256()), 1}
	}
	return entry{Name: name, Type: "dir", Format: 1}
}

// addManifests does what `ansible-galaxy collection build` would, so that a
// build needs no Ansible and gives the same bytes each time.
func (f Files) addManifests(source fs.FS) error {
	info := map[string]any{
		"version": version.Number, "dependencies": map[string]string{}, "license": []string{},
		"license_file": nil, "repository": nil, "documentation": nil, "homepage": nil, "issues": nil,
	}
	galaxy, err := fs.ReadFile(source, here+"/galaxy.yml")
	if err == nil {
		err = yaml.Unmarshal(galaxy, info)
	}
	if err != nil {
		return fmt.Errorf("reading galaxy.yml: %w", err)
	}
	entries := []entry{f.entry(".")}
	for _, name := range f.paths() {
		entries = append(entries, f.entry(name))
	}
	if err := f.addJSON("FILES.json", map[string]any{"files": entries, "format": 1}); err != nil {
		return err
	}
	return f.addJSON("MANIFEST.json", map[string]any{"collection_info": info, "file_manifest_file": f.entry("FILES.json"), "format": 1})
}
