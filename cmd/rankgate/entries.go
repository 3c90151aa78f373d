package main

import (
	"iter"
	"strconv"
	"time"

	"github.com/rankgate/rankgate/gateway/api"
)

const metadataWidth = 40

func entryHeader() []string {
	return []string{">RANK", "PLAYER", "REGION", ">SCORE", "SUBSCORES", "ACHIEVED", "METADATA"}
}

func entryRow(entry api.Entry) []string {
	metadata := string(entry.Metadata)
	if runes := []rune(metadata); len(runes) > metadataWidth {
		metadata = string(runes[:metadataWidth-1]) + "…"
	}
	return []string{
		unlessZero(entry.Rank), entry.Player, entry.Region, string(entry.Score),
		joined(entry.Subscores), moment(entry.AchievedAt), metadata,
	}
}

// entries prints a table of entries, pointing at the player named.
func (s *screen) entries(entries []api.Entry, marked string) {
	rows := make([][]string, len(entries))
	for i, entry := range entries {
		rows[i] = append([]string{""}, entryRow(entry)...)
		if entry.Player == marked {
			rows[i][0] = ">"
		}
	}
	s.table(append([]string{""}, entryHeader()...), rows)
}

// fields prints names and values, given in turn, leaving out the empty values.
func (s *screen) fields(pairs ...string) {
	var rows [][]string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, pairs[i:i+2])
		}
	}
	s.table(nil, rows)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// collect gathers a list up to limit items, or all of it if limit is 0.
func collect[T any](list iter.Seq2[T, error], limit int) ([]T, error) {
	items := []T{}
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		if items = append(items, item); len(items) == limit {
			break
		}
	}
	return items, nil
}
