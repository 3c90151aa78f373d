package importer

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// journal is what one run leaves for the next with the same board and rows.
type journal struct {
	path string

	Source   string `json:"source"`
	Rows     []byte `json:"rows"`
	Calendar string `json:"calendar"`
	// Began dates the rows that have no time, each a microsecond after the last.
	// Their ties then rank in order however and whenever they arrive.
	Began time.Time `json:"began"`

	// The rest is for increments, which alone cannot simply be sent again.
	// ID starts the id of each row.
	ID string `json:"id"`
	// Rows up to Added are on the board. Those from there to Sent may be, since SentAt.
	Added  int       `json:"added"`
	Sent   int       `json:"sent"`
	SentAt time.Time `json:"sent_at"`
	Done   bool      `json:"done"`
	// Taken counts the rows up to Added that were not bad, and Flying those in the last batch sent.
	Taken  int `json:"taken"`
	Flying int `json:"flying"`
}

// family starts the names of the journals that share a board and an operator.
func (r *run) family() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s", r.target.Name, r.target.CreatedAt.UnixMicro(), r.Op))
	return hex.EncodeToString(sum[:8])
}

// rowsID stands for the rows and the calendar that they go to.
func (r *run) rowsID(digest []byte) string {
	sum := sha256.Sum256(append([]byte(r.Calendar), digest...))
	return hex.EncodeToString(sum[:10])
}

func (r *run) journalPath(digest []byte) string {
	return filepath.Join(r.Journals, r.family()+"-"+r.rowsID(digest)+".json")
}

// resumable returns the journal of the run that this one goes on from, if there is one.
func (r *run) resumable(digest []byte) (*journal, error) {
	previous, err := readJournal(r.journalPath(digest))
	switch {
	case r.Again || errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("cannot tell how far the last run got; --again starts over: %w", err)
	case r.Op == spec.Incr || r.target.samePeriods(previous.Began, r.target.now):
		return previous, nil
	}
	return nil, nil
}

func (r *run) openJournal(source string, digest []byte) (*journal, error) {
	if err := os.MkdirAll(r.Journals, 0o700); err != nil {
		return nil, fmt.Errorf("the import needs a directory for its journal, see --journal-dir: %w", err)
	}
	if previous, err := r.resumable(digest); previous != nil || err != nil {
		return previous, err
	}
	// With an id made from the rows, even a lost journal doubles nothing within the gateway's window.
	fresh := &journal{path: r.journalPath(digest), Source: source, Rows: digest, Calendar: r.Calendar, Began: r.target.now, ID: r.rowsID(digest)}
	if r.Again {
		fresh.ID = rand.Text()[:len(fresh.ID)]
	}
	if r.Op == spec.Incr {
		if err := r.checkNotAdded(fresh); err != nil {
			return nil, err
		}
	}
	return fresh, fresh.save()
}

// checkNotAdded refuses, unless told to start over, increments that another import has added to one of the same calendars.
func (r *run) checkNotAdded(fresh *journal) error {
	files, err := os.ReadDir(r.Journals)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), r.family()) {
			continue
		}
		other, err := readJournal(filepath.Join(r.Journals, file.Name()))
		if err != nil || other.Sent == 0 || other.Calendar != fresh.Calendar && other.Calendar != "" && fresh.Calendar != "" {
			continue
		}
		switch same := bytes.Equal(other.Rows, fresh.Rows); {
		case same && !r.Again:
			return fault.New(fault.Conflict, "an import with another --calendar has added %d of these rows to a calendar that this one would add them to; "+
				"run it as it was, or add them a second time with --again", other.Added)
		case other.Done || !same && other.Source != fresh.Source:
		case !r.Again:
			return fault.New(fault.Conflict, "an unfinished import of %s added its first %d rows, and the rows differ now; "+
				"finish it with the file and flags as they were, or add all the present rows with --again", other.Source, other.Added)
		default:
			if err := os.Remove(other.path); err != nil {
				return err
			}
		}
	}
	return err
}

func readJournal(path string) (*journal, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	j := &journal{path: path}
	return j, json.Unmarshal(data, j)
}

func (j *journal) save() error {
	data, err := json.Marshal(j)
	if err == nil {
		err = renameio.WriteFile(j.path, data, 0o600, renameio.WithTempDir(filepath.Dir(j.path)))
	}
	if err != nil {
		return fmt.Errorf("writing the import's journal, see --journal-dir: %w", err)
	}
	return nil
}
