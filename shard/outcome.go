package shard

import (
	"encoding/binary"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
)

// The first byte of a change's outcome.
const (
	outcomeApplied = iota
	outcomeBanned
	outcomeOverflow
	outcomeDuplicate
	outcomeIDConflict
)

var refusals = [...]error{
	outcomeBanned:     fault.New(fault.PlayerBanned, "player: this player is banned from the board; an admin can lift the ban"),
	outcomeOverflow:   fault.New(fault.ScoreOverflow, "score: adding it would overflow the 64-bit total; nothing was applied"),
	outcomeIDConflict: fault.New(fault.IDConflict, "id: this player already used it for a different score; give each score an id of its own"),
}

// timesSize is the bytes of an id's times: when its score was earned, and the board's last close.
const timesSize = 16

// cutOutcome takes one change's outcome off a reply: its kind, the times of a
// duplicate's first write, and the results.
func cutOutcome(reply string, change *Change) (kind byte, at, results, rest string) {
	kind, rest = reply[0], reply[1:]
	if refusals[kind] != nil {
		return kind, "", "", rest
	}
	if kind == outcomeDuplicate {
		at, rest = rest[:timesSize], rest[timesSize:]
	}
	size := 0
	for range len(change.Datasets) << flag(change.TellFormer) {
		size += resultSize(rest[size:])
	}
	return kind, at, rest[:size], rest[size:]
}

// The flags of a result.
const (
	resultChanged = 1
	// resultEcho stands for the metadata that the change itself carried.
	resultEcho = 2
)

// A result is a byte of flags, then the record after its length. If asked for, the former record comes first in the same form.
func resultSize(results string) int { return 3 + int(results[1])<<8 + int(results[2]) }

func outcomesSize(reply string, changes []*Change) int {
	rest := reply
	for _, change := range changes {
		_, _, _, rest = cutOutcome(rest, change)
	}
	return len(reply) - len(rest)
}

func readOutcomes(reply string, changes []*Change) {
	all := make([]Result, 0, len(changes))
	for _, change := range changes {
		kind, at, results, rest := cutOutcome(reply, change)
		reply, change.Err, change.Duplicate = rest, refusals[kind], kind == outcomeDuplicate
		if change.Duplicate {
			change.At = int64(binary.BigEndian.Uint64([]byte(at)))
			change.LastClose = time.UnixMicro(int64(binary.BigEndian.Uint64([]byte(at[8:]))))
		}
		from := len(all)
		for results != "" {
			var result Result
			if size := resultSize(results); change.TellFormer {
				result.Former, results = readRecord(results[3:size], change.Player), results[size:]
			}
			size := resultSize(results)
			result.Entry, result.Changed = readRecord(results[3:size], change.Player), results[0]&resultChanged != 0
			if results[0]&resultEcho != 0 {
				result.Metadata = change.Metadata
			}
			all, results = append(all, result), results[size:]
		}
		change.Results = all[from:]
	}
}

// hidden is added to the key size in the record of a banned player.
const hidden = 128

// readRecord turns a value of the players HASH into an entry, empty if the player is not listed.
func readRecord(record, player string) board.Entry {
	if record == "" || record[1] >= hidden {
		return board.Entry{}
	}
	end := 2 + int(record[1])
	return board.Entry{Member: record[2:end] + player, Region: int(record[0]), Metadata: record[end:]}
}
