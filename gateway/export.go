package gateway

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/gateway/api"
	"github.com/rankgate/rankgate/gateway/ranking"
	"github.com/rankgate/rankgate/shard"
)

const exportChunk = 1000

// export streams a snapshot, so a player who scores meanwhile is neither missed nor repeated.
func (g *Gateway) export(r *request) error {
	format := r.choice("format", "csv", "jsonl")
	return r.reading(func(s scope) error {
		return g.indexes.Snapshot(r.context(), s.Dataset, func(v *ranking.View) error {
			e := encoder{s.Board, r.quoted}
			write, contentType, part := e.appendLines, "application/x-ndjson", []byte(nil)
			if format == "csv" {
				write, contentType, part = e.appendRows, "text/csv; charset=utf-8", e.header()
			}
			if v.HasMetadata {
				if err := r.expect(exportChunk); err != nil {
					return err
				}
			}
			q := ranking.PageQuery{Span: ranking.Whole(s.region), Limit: exportChunk}
			for more := true; more; part = part[:0] {
				list, err := v.Page(s.Board, q)
				if err == nil && v.HasMetadata {
					err = g.addMetadata(r, s, list.Entries)
				}
				if err != nil {
					return err
				}
				if q.Offset == 0 {
					r.c.Header("Content-Type", contentType)
					r.c.Header("Content-Disposition", `attachment; filename="`+strings.ReplaceAll(s.Board.Name, ":", "_")+"-"+s.period.ID+"."+format+`"`)
					r.c.Header("X-Content-Type-Options", "nosniff")
					r.c.Header(api.TotalHeader, strconv.Itoa(list.Total))
					r.c.Header(api.PeriodHeader, s.period.ID)
				}
				if part = write(part, list.Entries); r.stream(part) != nil || r.context().Err() != nil {
					panic(http.ErrAbortHandler)
				}
				q.Offset, more = q.Offset+exportChunk, list.More
			}
			return nil
		})
	})
}

// addMetadata follows the board through new versions, since an export that has begun cannot start again.
func (g *Gateway) addMetadata(r *request, s scope, entries []ranking.Ranked) error {
	return r.using(func(b *board.Board) error {
		if !s.Survives(b) {
			return fault.New(fault.Conflict, "the period's entries were replaced or dropped during the export")
		}
		_, err := g.reader.AddMetadata(r.context(), shard.Dataset{Board: b, Name: s.Name}, entries)
		return err
	})
}

// appendLines writes JSON Lines that can be submitted again, less their rank.
func (e encoder) appendLines(dst []byte, entries []ranking.Ranked) []byte {
	for _, entry := range entries {
		dst = append(e.openWith(dst, entry, `,"at":`), '}', '\n')
	}
	return dst
}

func (e encoder) header() []byte {
	names := []byte("rank,player,region,score")
	for i := 1; i < e.Columns(); i++ {
		names = appendInt(names, ",subscore", i)
	}
	return append(names, ",at,metadata\n"...)
}

func (e encoder) appendRows(dst []byte, entries []ranking.Ranked) []byte {
	buffer := bytes.NewBuffer(dst)
	writer := csv.NewWriter(buffer)
	var row []string
	for _, entry := range entries {
		f := e.Fields(entry.Member)
		row = append(row[:0], strconv.Itoa(entry.Rank), api.EscapeCell(f.Player), e.Definition.Regions[entry.Region])
		for _, value := range f.Values[:e.Columns()] {
			row = append(row, string(board.FormatScore(value, e.Definition.Decimals)))
		}
		row = append(row, f.Time().Format(time.RFC3339Nano), api.EscapeCell(entry.Metadata))
		_ = writer.Write(row) // to memory
	}
	writer.Flush()
	return buffer.Bytes()
}
