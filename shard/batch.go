package shard

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/board/spec"
)

// narrowRegions is the most regions that a batch declares without need. Beyond
// it a batch names only those it writes to, and all if a player turns out to move.
const narrowRegions = 8

// batch is one run of commit.lua.
type batch struct {
	shares     []*share
	datasets   names
	size       int
	sequence   uint64
	wide       bool
	mayHaveRun bool
}

// names is a short list of datasets.
type names []string

func (n names) fits(more []string) bool { return len(n)+len(more) <= MaxDatasets }

func (n *names) addAll(more []string) {
	for _, name := range more {
		if !slices.Contains(*n, name) {
			*n = append(*n, name)
		}
	}
}

// takeBatch takes from the front of a queue as many shares as can run together.
func takeBatch(waiting []*share) (b *batch, rest []*share) {
	b = &batch{}
	first, taken, weight := waiting[0], 0, 0
	for _, sh := range waiting {
		if taken > 0 && (sh.board.Version != first.board.Version || sh.scores != first.scores ||
			weight+sh.weight > maxBatch || !b.datasets.fits(sh.datasets)) {
			break
		}
		b.datasets.addAll(sh.datasets)
		weight += sh.weight
		b.size, b.wide, taken = b.size+len(sh.changes), b.wide || sh.wide, taken+1
	}
	b.shares = slices.Clone(waiting[:taken])
	return b, slices.Delete(waiting, 0, taken)
}

// opcode is the number by which commit.lua knows a change.
func opcode(change *Change) byte {
	if change.Action != Score {
		return byte(change.Action)
	}
	return 1 + byte(slices.Index(spec.Ops, change.Op))
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func appendShort(dst []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint16(dst, uint16(len(text))), text...)
}

// appendChange writes a change as commit.lua parses it. idIndex counts from 1.
func appendChange(dst []byte, b *board.Board, change *Change, datasets names, idIndex int) []byte {
	dst = append(dst, opcode(change), byte(change.Region), byte(len(change.Datasets)))
	for _, dataset := range change.Datasets {
		dst = append(dst, byte(1+slices.Index(datasets, dataset)))
	}
	dst = append(dst, 0)
	start := len(dst)
	switch {
	case change.Action == Score:
		dst = b.AppendKey(dst, &change.Fields)
	case change.Action == Expire:
		dst = strconv.AppendInt(dst, change.Cutoff, 10)
	case change.Only != "":
		dst = append(dst, change.Only[:len(change.Only)-len(change.Player)]...)
	}
	dst[start-1] = byte(len(dst) - start)
	dst = appendShort(appendShort(dst, change.Player), change.Metadata)
	if change.ID == "" {
		return append(dst, 0, 0, 0)
	}
	fingerprint := change.Fingerprint()
	dst = append(append(binary.BigEndian.AppendUint16(dst, uint16(idIndex)), 16), fingerprint[:]...)
	return binary.BigEndian.AppendUint64(dst, uint64(change.At))
}

// pack builds the command for a batch.
func (s *Store) pack(bt *batch) *command {
	first := bt.shares[0]
	b, tag, keys := first.board, first.partition.tag, s.keys.partition(first.partition)
	all := bt.wide || len(b.Definition.Regions) <= narrowRegions
	var named [board.MaxRegions]bool
	var ids []string
	changes := make([]byte, 0, 48*bt.size)
	players := make([][]any, len(bt.datasets))
	for _, sh := range bt.shares {
		for _, change := range sh.changes {
			named[change.Region] = true
			if change.ID != "" {
				ids = append(ids, s.keys.id(tag, b.Generation, change.Player, change.ID))
			}
			changes = appendChange(changes, b, change, bt.datasets, len(ids))
			for _, dataset := range change.Datasets {
				d := slices.Index(bt.datasets, dataset)
				players[d] = append(players[d], &change.Player)
			}
		}
	}
	var regions []byte
	for region := range b.Definition.Regions {
		if all || named[region] {
			regions = append(regions, byte(region))
		}
	}

	header := binary.BigEndian.AppendUint64(make([]byte, 0, 32), bt.sequence)[2:]
	header = append(header, flag(b.Definition.Ties != spec.Last), byte(len(bt.datasets)), byte(b.Columns()))
	for column := range b.Columns() {
		header = append(header, flag(b.Ascending(column)))
	}
	now := ""
	if b.Definition.InactiveAfter != 0 {
		now = strconv.FormatInt(s.opts.Now().UnixMilli(), 10)
	}
	args := append(make([]any, 0, 8+bt.size), appendShort(header, string(regions)), changes,
		s.commits.writer+strconv.FormatUint(bt.sequence, 36), b.Version, s.opts.IdempotencyWindow.Milliseconds(), now)
	declared := append(make([]string, 0, 4+len(bt.datasets)*(3+len(regions))+len(ids)),
		keys.state(), keys.token(s.commits.writer), keys.bans(), keys.datasets())
	for d, dataset := range bt.datasets {
		declared = append(declared, keys.players(dataset), keys.seen(dataset), keys.log(dataset))
		for _, region := range regions {
			declared = append(declared, keys.ranking(dataset, int(region)))
		}
		args = append(append(args, dataset, len(players[d])), players[d]...)
	}
	run := moderateScript
	if first.scores {
		run = scoreScript
	}
	c := run.call(tag, append(declared, ids...), args...)
	c.writes = true
	return c
}

// The first byte of a change's outcome.
const (
	outcomeApplied = iota
	outcomeBanned
	outcomeOverflow
	outcomeDuplicate
	outcomeIDConflict
)

var refusals = [...]error{
	outcomeBanned:     fault.New(fault.PlayerBanned, "player: is banned from this board"),
	outcomeOverflow:   fault.New(fault.ScoreOverflow, "score: adding it would overflow the 64-bit total; nothing was applied"),
	outcomeIDConflict: fault.New(fault.IDConflict, "id: this player already used it for a different score; give each score an id of its own"),
}

// cutOutcome takes one change's outcome off a reply: its kind, the time of a
// duplicate's first write, and the results.
func cutOutcome(reply string, datasets int) (kind byte, at, results, rest string) {
	kind, rest = reply[0], reply[1:]
	if refusals[kind] != nil {
		return kind, "", "", rest
	}
	if kind == outcomeDuplicate {
		at, rest = rest[:8], rest[8:]
	}
	size := 0
	for range datasets {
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

// A result is a byte of flags, then the record after its length.
func resultSize(results string) int { return 3 + int(results[1])<<8 + int(results[2]) }

func outcomesSize(reply string, changes []*Change) int {
	rest := reply
	for _, change := range changes {
		_, _, _, rest = cutOutcome(rest, len(change.Datasets))
	}
	return len(reply) - len(rest)
}

func readOutcomes(reply string, changes []*Change) {
	all := make([]Result, 0, len(changes))
	for _, change := range changes {
		kind, at, results, rest := cutOutcome(reply, len(change.Datasets))
		reply, change.Err, change.Duplicate = rest, refusals[kind], kind == outcomeDuplicate
		if change.Duplicate {
			change.At = int64(binary.BigEndian.Uint64([]byte(at)))
		}
		from := len(all)
		for results != "" {
			size := resultSize(results)
			result := Result{readRecord(results[3:size], change.Player), results[0]&resultChanged != 0}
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
