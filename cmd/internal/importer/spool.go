package importer

import (
	"encoding/binary"
	"fmt"
	"os"

	"github.com/rankgate/rankgate/gateway/api"
)

// blockBytes leaves room under api.MaxBody for a last row and for what the sender adds.
const blockBytes = api.MaxBody / 8

// item is a checked row.
type item struct {
	// number counts the source's rows from 1, bad ones included.
	number, line int
	// player and tie are hashes. Rows that share either must arrive in order.
	player, tie uint64
	dated       bool
	json        []byte
}

type extent struct {
	offset int64
	size   int
}

// scratch is a temporary file of blocks. Its first error is kept.
type scratch struct {
	file *os.File
	size int64
	err  error
}

func (s *scratch) write(block []byte) extent {
	at := extent{s.size, len(block)}
	s.size += int64(len(block))
	if _, err := s.file.Write(block); err != nil && s.err == nil {
		s.err = fmt.Errorf("spooling the rows (TMPDIR says where): %w", err)
	}
	return at
}

func (s *scratch) read(at extent) (fields, error) {
	block := make([]byte, at.size)
	_, err := s.file.ReadAt(block, at.offset)
	return block, err
}

// fields is a block being taken apart.
type fields []byte

func (f *fields) uint64() uint64 {
	value, size := binary.Uvarint(*f)
	*f = (*f)[size:]
	return value
}

func (f *fields) int() int { return int(f.uint64()) }

func (f *fields) bytes() []byte {
	size := f.int()
	value := (*f)[:size]
	*f = (*f)[size:]
	return value
}

func appendInt(dst []byte, value int) []byte { return binary.AppendUvarint(dst, uint64(value)) }

// spool holds the checked rows on disk, in blocks that each fit one batch.
type spool struct {
	scratch
	repeats repeats
	blocks  []extent
	open    []byte
	items   int
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "rankgate-import-")
	if err != nil {
		return nil, err
	}
	s := &spool{scratch: scratch{file: file}}
	s.repeats.scratch = &s.scratch
	// Without a name, the file goes with the process, however that ends.
	return s, os.Remove(file.Name())
}

func (s *spool) close() { _ = s.file.Close() }

func (s *spool) add(item *item) error {
	dated := 0
	if item.dated {
		dated = 1
	}
	s.open = appendInt(appendInt(appendInt(s.open, item.number), item.line), dated)
	s.open = binary.AppendUvarint(binary.AppendUvarint(s.open, item.player), item.tie)
	s.open = append(appendInt(s.open, len(item.json)), item.json...)
	if s.items++; s.items%api.MaxBatch == 0 || len(s.open) >= blockBytes {
		s.flush()
	}
	return s.err
}

func (s *spool) flush() {
	s.blocks, s.open = append(s.blocks, s.write(s.open)), s.open[:0]
}

// finish ends the writing, and returns how many rows later ones supersede.
func (s *spool) finish(rows int) (int, error) {
	if s.flush(); s.err != nil {
		return 0, s.err
	}
	return s.repeats.resolve(rows)
}

func (s *spool) load(at extent) ([]item, error) {
	block, err := s.read(at)
	items := make([]item, 0, api.MaxBatch)
	for err == nil && len(block) > 0 {
		items = append(items, item{
			number: block.int(), line: block.int(), dated: block.int() == 1,
			player: block.uint64(), tie: block.uint64(), json: block.bytes(),
		})
	}
	return items, err
}
