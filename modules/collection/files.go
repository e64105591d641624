package collection

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// Files is a tree of files in memory, by their slash-separated paths.
type Files map[string]File

// File is the content of one file.
type File struct {
	Data       []byte
	Executable bool
}

// SHA256 returns the checksum in hexadecimal.
func (f File) SHA256() string { return fmt.Sprintf("%x", sha256.Sum256(f.Data)) }

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// paths lists the files and their folders, each folder before what it holds.
func (f Files) paths() []string {
	all := map[string]bool{}
	for name := range f {
		for ; name != "."; name = path.Dir(name) {
			all[name] = true
		}
	}
	return slices.Sorted(maps.Keys(all))
}

// Archive returns a .tar.gz that depends only on the files' paths and content.
func (f Files) Archive() (File, error) {
	var buffer bytes.Buffer
	compressor := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(compressor)
	for _, name := range f.paths() {
		// GNU tar warns of a time of zero.
		header := &tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: 0o755, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		file, isFile := f[name]
		if isFile {
			header.Typeflag, header.Mode, header.Size = tar.TypeReg, int64(file.mode()), int64(len(file.Data))
		}
		if err := archive.WriteHeader(header); err != nil {
			return File{}, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return File{}, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return File{Data: buffer.Bytes()}, err
}

// Write writes the files below a folder.
func (f Files) Write(dir string) error {
	for name, file := range f {
		target := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, file.Data, file.mode())); err != nil {
			return err
		}
	}
	return nil
}
