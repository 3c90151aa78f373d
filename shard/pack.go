package shard

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
)

// sequenceSize is the bytes of a batch's number, which leads both its header and its reply.
const sequenceSize = 6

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

// slots numbers, from 1, the players that a batch touches in each dataset. A player who
// comes up twice has one slot, so that the script sees the earlier change.
type slots struct {
	// players follows the slots.
	players []any
	// lasts holds each dataset's last slot, packed.
	lasts []byte
	// targets holds the slot of each dataset of each change, in order.
	targets []uint16
}

// measure counts the datasets and the bytes of metadata of all the changes.
func (bt *batch) measure() (targets, metadata int) {
	for change := range bt.changes {
		targets, metadata = targets+len(change.Datasets), metadata+len(change.Metadata)
	}
	return targets, metadata
}

func (bt *batch) slots(targets int) (s slots) {
	s.players, s.targets = make([]any, 0, targets), make([]uint16, targets)
	taken := make(map[string]uint16, bt.size)
	for _, dataset := range bt.datasets {
		clear(taken)
		target := 0
		for change := range bt.changes {
			if at := slices.Index(change.Datasets, dataset); at >= 0 {
				slot := taken[change.Player]
				if slot == 0 {
					s.players = append(s.players, &change.Player)
					slot = uint16(len(s.players))
					taken[change.Player] = slot
				}
				s.targets[target+at] = slot
			}
			target += len(change.Datasets)
		}
		s.lasts = binary.BigEndian.AppendUint16(s.lasts, uint16(len(s.players)))
	}
	return s
}

// appendChange writes a change as commit.lua parses it. idIndex counts from 1.
func appendChange(dst []byte, b *board.Board, change *Change, slots []uint16, idIndex int) []byte {
	detailed := change.ID != "" || change.Metadata != "" || change.Action != Score || len(slots) == 0
	if len(slots) == 0 {
		slots = []uint16{0}
	}
	sizeAt := len(dst) + 3
	dst = append(dst, opcode(change), byte(change.Region), byte(len(change.Datasets)), 0, flag(detailed)|flag(change.TellFormer)<<1|flag(change.Hiding)<<2)
	dst = binary.BigEndian.AppendUint16(dst, slots[0])
	start := len(dst)
	switch {
	case change.Action == Score:
		dst = b.AppendKey(dst, &change.Fields)
	case change.Action == Expire:
		dst = strconv.AppendInt(dst, change.Cutoff, 10)
	case change.Only != "":
		dst = append(dst, change.Only[:len(change.Only)-len(change.Player)]...)
	}
	dst[sizeAt] = byte(len(dst) - start)
	for _, slot := range slots[1:] {
		dst = binary.BigEndian.AppendUint16(dst, slot)
	}
	if !detailed {
		return dst
	}
	dst = appendShort(appendShort(dst, change.Player), change.Metadata)
	if change.ID == "" {
		return append(dst, 0, 0, 0)
	}
	fingerprint := change.Fingerprint()
	dst = append(append(binary.BigEndian.AppendUint16(dst, uint16(idIndex)), 8+timesSize), fingerprint[:]...)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(change.At)), uint64(b.LastClose().UnixMicro()))
}

// pack builds the command for a batch.
func (s *Store) pack(bt *batch) *command {
	first := bt.shares[0]
	b, tag, keys := first.board, first.partition.tag, s.keys.partition(first.partition)
	all := bt.wide || len(b.Definition.Regions) <= narrowRegions
	var named [board.MaxRegions]bool
	var ids []string
	targets, metadata := bt.measure()
	slots, changes := bt.slots(targets), make([]byte, 0, 96*bt.size+metadata)
	for change := range bt.changes {
		named[change.Region] = true
		if change.ID != "" {
			ids = append(ids, s.keys.id(tag, b.Generation, change.Player, change.ID))
		}
		n := len(change.Datasets)
		changes, slots.targets = appendChange(changes, b, change, slots.targets[:n], len(ids)), slots.targets[n:]
	}
	var regions []byte
	for region := range b.Definition.Regions {
		if all || named[region] {
			regions = append(regions, byte(region))
		}
	}

	header := binary.BigEndian.AppendUint64(make([]byte, 0, 32), bt.sequence)[8-sequenceSize:]
	header = append(header, flag(b.Definition.Ties != spec.Last), byte(b.Columns()))
	for column := range b.Columns() {
		header = append(header, flag(b.Ascending(column)))
	}
	header = appendShort(appendShort(header, string(regions)), string(slots.lasts))
	now := ""
	if b.Definition.InactiveAfter != 0 {
		now = strconv.FormatInt(s.Now().UnixMilli(), 10)
	}
	args := append(make([]any, 0, 6+len(slots.players)+len(bt.datasets)), header, changes,
		s.commits.writer+strconv.FormatUint(bt.sequence, 36), b.Version, s.opts.IdempotencyWindow.Milliseconds(), now)
	args = append(args, slots.players...)
	declared := append(make([]string, 0, 4+len(bt.datasets)*(3+len(regions))+len(ids)),
		keys.state(), keys.token(s.commits.writer), keys.bans(), keys.datasets())
	for _, dataset := range bt.datasets {
		declared = append(declared, keys.players(dataset), keys.seen(dataset), keys.log(dataset))
		for _, region := range regions {
			declared = append(declared, keys.ranking(dataset, int(region)))
		}
		args = append(args, dataset)
	}
	run := moderateScript
	if first.scores {
		run = scoreScript
	}
	c := run.call(tag, append(declared, ids...), args...)
	c.writes = true
	return c
}
