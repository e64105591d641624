package v2

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"
)

// Spool holds nodes in a temporary file, so that memory does not grow with the
// store. The file has no name, and so goes with the process.
type Spool struct {
	file *os.File
	out  *bufio.Writer
	size int64
}

// span is a run of nodes in a spool.
type span struct{ from, to int64 }

const (
	flagDir = 1 << iota
	flagGarbledValue
)

// NewSpool returns an empty spool.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "etcd_migrate")
	if err != nil {
		return nil, spoolError(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, spoolError(err)
	}
	return &Spool{file: file, out: bufio.NewWriterSize(file, 64<<10)}, nil
}

func spoolError(err error) error {
	// Not wrapped: it must not pass for a fault of the network.
	return fmt.Errorf("keeping the keys in a temporary file (TMPDIR sets its folder): %s", err.Error())
}

// Close frees the file.
func (s *Spool) Close() { s.file.Close() }

// Add appends a node.
func (s *Spool) Add(n Node) error {
	var flags uint64
	if n.Dir {
		flags |= flagDir
	}
	if n.GarbledValue {
		flags |= flagGarbledValue
	}
	head := s.out.AvailableBuffer()
	for _, field := range [...]uint64{
		flags, n.Index, uint64(len(n.Key)), uint64(len(n.Value)),
		uint64(n.OwnExpiry.Unix()), uint64(n.OwnExpiry.Nanosecond()), uint64(n.Expiry.Unix()), uint64(n.Expiry.Nanosecond()),
	} {
		head = binary.AppendUvarint(head, field)
	}
	s.size += int64(len(head) + len(n.Key) + len(n.Value))
	// A bufio.Writer keeps its first error.
	_, _ = s.out.Write(head)
	_, _ = s.out.WriteString(n.Key)
	if _, err := s.out.WriteString(n.Value); err != nil {
		return spoolError(err)
	}
	return nil
}

// Nodes returns the nodes in the order in which they were added. After one pass
// has begun, others may run beside it.
func (s *Spool) Nodes() iter.Seq2[Node, error] { return s.read([]span{{0, s.size}}) }

func (s *Spool) read(spans []span) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		if err := s.out.Flush(); err != nil {
			yield(Node{}, spoolError(err))
			return
		}
		in := bufio.NewReaderSize(nil, 64<<10)
		var scratch []byte
		for _, part := range spans {
			in.Reset(io.NewSectionReader(s.file, part.from, part.to-part.from))
			for {
				if _, err := in.Peek(1); errors.Is(err, io.EOF) {
					break
				}
				node, err := readNode(in, &scratch)
				if err != nil {
					yield(Node{}, spoolError(err))
					return
				}
				if !yield(node, nil) {
					return
				}
			}
		}
	}
}

func readNode(in *bufio.Reader, scratch *[]byte) (n Node, err error) {
	var fields [8]uint64
	for i := range fields {
		if fields[i], err = binary.ReadUvarint(in); err != nil {
			return n, err
		}
	}
	flags, keySize, size := fields[0], fields[2], int(fields[2]+fields[3])
	if cap(*scratch) < size {
		*scratch = make([]byte, size)
	}
	text := (*scratch)[:size]
	if _, err := io.ReadFull(in, text); err != nil {
		return n, err
	}
	return Node{
		Key: string(text[:keySize]), Value: string(text[keySize:]), Index: fields[1],
		Dir: flags&flagDir != 0, GarbledValue: flags&flagGarbledValue != 0,
		OwnExpiry: time.Unix(int64(fields[4]), int64(fields[5])).UTC(),
		Expiry:    time.Unix(int64(fields[6]), int64(fields[7])).UTC(),
	}, nil
}
